#include "core/models/cpu/traffic.hpp"

#include "archsim/machine/model.hpp"

namespace archsim::cpu {
namespace {

struct Tally {
  Count accesses;
  Count bits;
  std::array<Count, kCacheCount> lines{};
  std::array<Count, kCacheCount> missed_bits{};
};

// The bytes that one run of the statements in [begin, end) takes from DRAM or gives to it.
double dram_bytes_in(const Code& code, int begin, int end, Scope& scope, const CachePlan& caches,
                     const BytesPerLine& bytes_per_line) {
  double bytes = 0;
  for (int position = begin; position < end; position = after(code, position)) {
    if (const auto& cached = caches.accesses[position]) {
      bytes += real(cached->lines(scope)[kL3]) * bytes_per_line[position][kL3];
    }
    const Loop* loop = loop_at(code, position);
    if (loop == nullptr || !scope.enter(*loop, position)) continue;
    Frame& frame = scope.innermost();
    const std::int64_t period = caches.stream.periods[position];
    const std::int64_t periods = (frame.last_steady() + 1 - frame.first_steady()) / period;
    for (; frame.index < frame.trips; ++frame.index) {
      // The first steady period stands for all the whole ones.
      const std::int64_t phase = frame.index - frame.first_steady();
      const bool repeats = periods > 0 && phase >= 0 && phase < period;
      bytes += real(repeats ? periods : 1) *
               dram_bytes_in(code, position + 1, loop->end, scope, caches, bytes_per_line);
      if (repeats && phase == period - 1) frame.index += (periods - 1) * period;
    }
    scope.leave();
  }
  return bytes;
}

}  // namespace

const CounterSchema& schema() {
  static const CounterSchema names = {
      .causes =
          causes_with("issue arithmetic", "start and join threads",
                      {{"overhead", "issue only loads, stores, shuffles and scalar instructions"}}),
      .levels = {"l1", "l2", "l3", "dram"},
      .counters = {{"l1_miss_rate", true}},
  };
  return names;
}

Demand count_traffic(const Config& config, const Program& program, const CachePlan& caches,
                     Decoder& decoder, const RunOptions& options, Result& result) {
  std::vector<Tally> tallies(program.code.size());
  const auto count = [&](int position, const Instruction& instruction, const Scope& scope,
                         Count times) {
    const Decoder::Cracked& cracked = decoder.crack(position, scope);
    const std::int64_t loads = instruction.opcode == kStore ? 0 : cracked.memory_uops;
    result.instructions[kLoad] += times * loads;
    result.instructions[instruction.opcode] +=
        times * (std::ssize(cracked.uops) - loads - cracked.conversions);
    result.instructions[kMov] += times * cracked.conversions;
    const auto& cached = caches.accesses[position];
    if (!cached) return;
    Tally& tally = tallies[position];
    const Count bits = times * (scope.elements(*cached->access.operand) * cached->element_bits);
    tally.accesses += times * cracked.memory_uops;
    tally.bits += bits;
    const auto lines = cached->lines(scope);
    for (int level = 0; level < kCacheCount && cached->reuse[level].misses(scope); ++level) {
      tally.lines[level] += times * lines[level];
      tally.missed_bits[level] += bits;
    }
  };
  take_census(program.code, options.skip, caches.stream.periods, with_pulse(options, count));

  BytesPerLine bytes_per_line(program.code.size());
  double all_bytes = 0;
  for (int position = 0; position < end_of(program.code); ++position) {
    const auto& cached = caches.accesses[position];
    if (!cached) continue;
    const Tally& tally = tallies[position];
    const Role role = program.role(*cached->access.operand);
    const bool is_write = cached->access.is_write;
    result.traffic(kL1, role).move(is_write, tally.accesses, tally.bits.divided_by(8));
    result.counters[kL1MissRate].whole += tally.accesses;
    Count lines = tally.lines[kL1].scaled_by(cached->reuse[kL1].straddle);
    for (int level = 0; level < kCacheCount; ++level) {
      const Reuse& reuse = cached->reuse[level];
      const Count missed = tally.missed_bits[level];
      const Count fetched = std::max(missed.scaled_by(reuse.share * reuse.overfetch),
                                     std::min(missed, cached->compulsory_bits));
      lines = std::min({lines, tally.lines[level].scaled_by(reuse.straddle),
                        fetched.divided_by(cached->line_bits)});
      result.traffic(level + 1, role).move(is_write, lines, lines * config.line_bytes);
      bytes_per_line[position][level] = fraction(lines * config.line_bytes, tally.lines[level]);
      if (level == kL1) result.counters[kL1MissRate].part += lines;
    }
    all_bytes += tally.lines[kL3].real() * bytes_per_line[position][kL3];
  }
  return {bytes_per_line, all_bytes};
}

double dram_share_of(const Scope& item, const Code& code, const CachePlan& caches,
                     const Demand& demand) {
  if (demand.dram_bytes == 0) return 0;
  Scope scope = item;
  return dram_bytes_in(code, body_start(code), end_of(code), scope, caches, demand.bytes_per_line) /
         demand.dram_bytes;
}

}  // namespace archsim::cpu
