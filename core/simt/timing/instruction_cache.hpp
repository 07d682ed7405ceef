#pragma once

#include "archsim/memory/link.hpp"
#include "core/simt/timing/pipes.hpp"

namespace archsim::gpu {

// An SM keeps the last lines of code that it fetched. Others are fetched ahead of their use, so
// they cost bandwidth but no latency. Code that fits costs nothing, and a long unrolled kernel is
// fetched again and again.
class InstructionCache {
 public:
  InstructionCache(const Config& config, int lines)
      : capacity_(config.instruction_cache_kib * kKib / kCodeLineBytes),
        ticks_(config.fetch_bytes_per_cycle > 0 && lines > capacity_
                   ? transfer_ticks(kCodeLineBytes, config.fetch_bytes_per_cycle)
                   : 0),
        fills_(capacity_),
        lines_(lines) {}

  [[nodiscard]] bool can_miss() const { return ticks_ > 0; }
  [[nodiscard]] Time busy_cycles() const { return (fills_ - capacity_) * ticks_ / kTicksPerCycle; }

  // When the line is there.
  Time fetch(int number, Time now) {
    constexpr int kLinesAhead = 8;
    Line& line = lines_[number];
    if (fills_ - line.fill >= capacity_)
      line = {++fills_, link_.send(now, ticks_, kLinesAhead * ticks_)};
    return line.arrives;
  }

 private:
  struct Line {
    std::int64_t fill = 0;  // that brought it
    Time arrives = 0;
  };

  std::int64_t capacity_;
  Ticks ticks_;
  std::int64_t fills_;  // from the capacity, so that no line is there at first
  std::vector<Line> lines_;
  Link link_;
};

}  // namespace archsim::gpu
