#pragma once

#include <array>
#include <utility>

#include "archsim/chip/work_items.hpp"
#include "archsim/memory/link.hpp"
#include "core/models/gpu/instructions.hpp"
#include "core/models/gpu/kernel.hpp"

namespace archsim::gpu {

// An SM's way to memory: its load/store unit, its port, and its share of the L2 and of DRAM.
class MemoryPath {
 public:
  enum Stage : int { kPort, kL2, kDram, kStageCount };

  struct State {
    Time unit_free = 0;    // the load/store unit has worked off its queue
    Time global_open = 0;  // the queues towards L2 and DRAM have room
    std::array<Link, kStageCount> links{};

    friend bool operator==(const State&, const State&) = default;
  };

  // Cycles of work that can wait at the load/store unit.
  static constexpr Time kUnitQueue = 16;

  MemoryPath(const Kernel& kernel, const Wave& wave);

  // The first cycle in which another request can issue.
  [[nodiscard]] static Time open_at(const State& state, Unit unit) {
    const Time unit_open = state.unit_free - kUnitQueue;
    return unit == kGlobalUnit ? std::max(unit_open, state.global_open) : unit_open;
  }

  // Cycles for which a request holds the load/store unit.
  [[nodiscard]] static Time passes(int opcode, const Request& request, std::int64_t sectors,
                                   bool hits) {
    // A copy's data is written when it arrives, in cycles that the banks have free.
    if (opcode == kTma) return 1;
    if (opcode == kCpAsync) return std::min<Time>(request.bank_passes, 1 + request.conflicts());
    // L1's data lie in banks, as shared memory's do. What misses comes a sector at a time.
    return std::max({request.bank_passes, hits ? request.l1_passes : 0,
                     ceil_div(sectors, kBanks * kBankBytes / kSectorBytes)});
  }
  // The bytes that may be waiting for bandwidth. A copy needs no entry but its place in shared
  // memory.
  [[nodiscard]] static std::int64_t queue_bytes(const Config& config, int opcode) {
    return std::max(config.l1_queue_kib, is_async_copy(opcode) ? config.shared_kib : 0) * kKib;
  }
  // Queues a request at that unit, and returns when it leaves.
  static Time pass_unit(State& state, Time now, Time passes) {
    state.unit_free = std::max(state.unit_free, now) + passes;
    return state.unit_free - 1;
  }

  // Takes one request, and returns when a load's data arrives or a store's has gone.
  Time access(State& state, Time now, const Instruction& instruction, const Decoded& decoded,
              const Cracked& cracked, const Request& request);

  // Links are rebased here because only this class knows how much credit they keep.
  void rebase(State& state, Time now) const;

 private:
  const Kernel& kernel_;
  const Config& config_;
  Time dram_latency_;
  bool only_wave_;
  std::array<double, kStageCount> rate_{};
  std::array<Ticks, kStageCount> credit_{};
  std::array<Time, kStageCount> backlog_limit_{};
  std::array<Time, kStageCount> copy_backlog_limit_{};
  // Most requests are as large as the one before, and rounding their time is slow.
  std::array<std::pair<double, Ticks>, kStageCount> last_transfer_{};
};

}  // namespace archsim::gpu
