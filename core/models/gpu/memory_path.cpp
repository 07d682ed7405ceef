#include "core/models/gpu/memory_path.hpp"

namespace archsim::gpu {

MemoryPath::MemoryPath(const Kernel& kernel, const Wave& wave)
    : kernel_(kernel),
      config_(kernel.config()),
      dram_latency_(config_.chip.dram_latency()),
      only_wave_(wave.width == kernel.blocks()) {
  const double share = wave.share * config_.memory_share();
  rate_ = {config_.l2_port_bytes_per_cycle, config_.l2_bytes_per_cycle * share,
           config_.chip.dram_bytes_per_cycle() * share};
  for (int stage = 0; stage < kStageCount; ++stage) {
    backlog_limit_[stage] = std::llround(real(queue_bytes(config_, kLdg)) / rate_[stage]);
    copy_backlog_limit_[stage] = std::llround(real(queue_bytes(config_, kCpAsync)) / rate_[stage]);
    if (stage == kPort || wave.share == 1) continue;
    // Over several waves the SMs drift apart, so one stores its results while others compute.
    const double results = stage == kL2 ? kernel.epilogue_l2_bytes() : kernel.epilogue_dram_bytes();
    credit_[stage] = transfer_ticks(
        std::max(kernel.burst_bytes(), only_wave_ ? 0 : results) * real(std::ssize(wave.items)),
        rate_[stage]);
  }
}

Time MemoryPath::access(State& state, Time now, const Instruction& instruction,
                        const Decoded& decoded, const Cracked& cracked, const Request& request) {
  if (decoded.unit == kGlobalUnit && config_.chip.ideal) return now + 1;
  double l2_bytes = real((request.sectors - request.merged_sectors) * kSectorBytes);
  // A sector that two loads straddle is still in L1 for the second.
  if (instruction.opcode == kLdg)
    l2_bytes = std::min(l2_bytes, real(request.useful_bits) / 8 * decoded.l1.overfetch);
  l2_bytes *= decoded.l2_factor;
  const bool mostly_hits =
      instruction.opcode == kLdg &&
      (!cracked.goes_to_l2 || 4 * l2_bytes <= real(request.sectors * kSectorBytes));
  const Time held = passes(instruction.opcode, request, request.sectors, mostly_hits);
  if (held == 0) return now + 1;
  const Time leaves = pass_unit(state, now, held);
  if (decoded.unit == kSharedUnit || request.sectors == 0) return leaves + config_.shared_latency;
  if (!cracked.goes_to_l2) return leaves + config_.l1_latency;

  // All SMs reach their epilogues together, so there none can burst on time that others leave.
  // With more waves, L2 holds the results and writes them back while other blocks compute.
  const bool bursts = !(decoded.in_epilogue && only_wave_);
  const auto& backlog = is_async_copy(instruction.opcode) ? copy_backlog_limit_ : backlog_limit_;
  const auto send = [&](Stage stage, double bytes) {
    auto& [last_bytes, ticks] = last_transfer_[stage];
    if (std::exchange(last_bytes, bytes) != bytes) ticks = transfer_ticks(bytes, rate_[stage]);
    const Time done = state.links[stage].send(leaves, ticks, bursts ? credit_[stage] : 0);
    if (done > now) state.global_open = std::max(state.global_open, done - backlog[stage]);
    return done;
  };
  const bool is_load = instruction.opcode == kLdg || is_async_copy(instruction.opcode);
  const Time done =
      std::max(send(kPort, l2_bytes * decoded.port_cost), send(kL2, l2_bytes * decoded.l2_cost)) +
      (is_load ? config_.l2_latency : 0);
  if (!cracked.goes_to_dram) return done;
  const double trips = reads_before_adding(kernel_.program(), instruction) ? 2 : 1;
  const double dram_bytes =
      real(request.useful_bits) / 8 * decoded.dram_factor * decoded.dram_cost * trips;
  return std::max(done, send(kDram, dram_bytes) + (is_load ? dram_latency_ : 0));
}

void MemoryPath::rebase(State& state, Time now) const {
  archsim::rebase(state.unit_free, now);
  archsim::rebase(state.global_open, now);
  for (int stage = 0; stage < kStageCount; ++stage) state.links[stage].rebase(now, credit_[stage]);
}

}  // namespace archsim::gpu
