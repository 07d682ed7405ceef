#include "core/models/gpu/traffic.hpp"

#include "archsim/machine/model.hpp"
#include "core/models/gpu/instructions.hpp"

namespace archsim::gpu {
namespace {

// One instruction's global accesses, before sharing is taken off them.
struct GlobalTally {
  Count sectors;
  Count l2_sectors;
  Count l2_bits;
  Count dram_bits;
};

void count_shared(const Program& program, const Instruction& instruction, const Cracked& cracked,
                  Count times, Result& result) {
  const bool is_write = instruction.opcode != kLds;
  Traffic& traffic =
      result.traffic(kSharedLevel, program.role(instruction.operands[is_write ? 0 : 1]));
  for (const Request& request : *cracked.requests) {
    traffic.move(is_write, times * request.bank_passes,
                 times * (request.shared_words * kBankBytes));
    result.counters[kBankConflicts].part += times * request.conflicts();
  }
}

void count_group_reads(const Kernel& kernel, const Instruction& instruction, Count times,
                       Result& result) {
  const Program& program = kernel.program();
  const std::vector<Operand>& operands = instruction.operands;
  const auto [a, b] = group_reads(program, instruction, kernel.config().pairs);
  for (const auto& [source, bytes] : {std::pair{1, a}, {2, b}}) {
    result.traffic(kSharedLevel, program.role(operands[source]))
        .read(times * ceil_div(bytes, kBanks * kBankBytes), times * bytes);
  }
}

void count_global(const Cracked& cracked, Count times, GlobalTally& tally, Result& result) {
  for (const Request& request : *cracked.requests) {
    if (request.sectors == 0) continue;
    result.counters[kTransactionsPerRequest].part += times * request.sectors;
    result.counters[kTransactionsPerRequest].whole += times;
    tally.sectors += times * request.sectors;
    if (cracked.goes_to_l2) tally.l2_sectors += times * (request.sectors - request.merged_sectors);
    if (cracked.goes_to_l2) tally.l2_bits += times * request.useful_bits;
    if (cracked.goes_to_dram) tally.dram_bits += times * request.useful_bits;
  }
}

void post_global(const Kernel& kernel, const Access& access, const GlobalTally& tally,
                 Result& result) {
  const Program& program = kernel.program();
  const Instruction& instruction = *instruction_at(program.code, access.position);
  const Decoded& decoded = kernel.decoded(access.position);
  const Count past_l1 =
      instruction.opcode == kLdg
          ? std::min(tally.l2_sectors,
                     tally.l2_bits.scaled_by(decoded.l1.overfetch).divided_by(kSectorBytes * 8))
          : tally.l2_sectors;
  const Count l2 = past_l1.scaled_by(decoded.l2_factor);
  const Count dram =
      std::min(l2, tally.dram_bits.scaled_by(decoded.dram_factor).divided_by(kSectorBytes * 8));
  const auto post = [&](Level level, bool is_write, Count sectors) {
    result.traffic(level, program.role(*access.operand))
        .move(is_write, sectors, sectors * kSectorBytes);
  };
  post(kL1Level, access.is_write, tally.sectors);
  post(kL2Level, access.is_write, std::max(dram, l2.divided_by(multicast_of(instruction))));
  post(kDramLevel, access.is_write, dram);
  if (instruction.opcode == kRed) post(kL2Level, false, l2);
  if (reads_before_adding(program, instruction)) post(kDramLevel, false, dram);
}

}  // namespace

const CounterSchema& schema() {
  static const CounterSchema names = {
      .causes = causes_with("keep the CUDA cores or tensor cores busy",
                            "wait at a barrier, or for other warps to end",
                            {{"shared", "wait for shared memory or the load/store unit"},
                             {"overhead", "issue loads, stores and address arithmetic"}}),
      .levels = {"shared", "l1", "l2", "dram"},
      .counters = {{"occupancy", true},
                   {"active_lane_fraction", true},
                   {"transactions_per_request", true},
                   {"bank_conflicts"},
                   {"blocks"},
                   {"waves"}},
  };
  return names;
}

void count_traffic(Kernel& kernel, const RunOptions& options, Result& result) {
  const Program& program = kernel.program();
  std::vector<GlobalTally> tallies(program.code.size());
  const auto count = [&](int position, const Instruction& instruction, const Scope& scope,
                         Count times) {
    const Cracked cracked = kernel.crack(position, scope);
    result.instructions[instruction.opcode] += times * cracked.pieces;
    result.counters[kActiveLaneFraction].part += times * cracked.active_lanes;
    result.counters[kActiveLaneFraction].whole += times * (cracked.pieces * kLanes);
    if (is_shared_access(instruction.opcode)) {
      count_shared(program, instruction, cracked, times, result);
    }
    if (instruction.opcode == kWgmma) count_group_reads(kernel, instruction, times, result);
    if (is_global_access(instruction.opcode)) {
      count_global(cracked, times, tallies[position], result);
    }
  };
  take_census(program.code, options.skip, {}, with_pulse(options, count));
  for (const Access& access : accesses_of(program)) {
    post_global(kernel, access, tallies[access.position], result);
  }
}

}  // namespace archsim::gpu
