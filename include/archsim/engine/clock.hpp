#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "archsim/support/watched_count.hpp"

namespace archsim {

// A cycle on one core's clock. Only differences between times mean anything: before timing states
// are compared they are rebased, so that "now" is 0 and everything past is alike.
using Time = std::int64_t;
constexpr Time kNever = std::numeric_limits<Time>::max();

inline void rebase(Time& time, Time now) { time = std::max<Time>(time - now, 0); }

class Recorder;

struct RunOptions {
  // False for the step engine: clock every cycle of every wave.
  bool skip = true;
  // If set, grows with the cycles clocked, so that a long run can show that it is alive.
  WatchedCount* cycles_clocked = nullptr;
  // If set, is told what the clocked core does. It never changes a result.
  Recorder* recorder = nullptr;
  // If set, grows with the steps that the clock takes, which the host's time follows.
  std::int64_t* steps = nullptr;
};

// Wraps work that clocks nothing but may be long, so that the run still shows that it is alive.
template <class Visit>
auto with_pulse(const RunOptions& options, Visit visit) {
  return [visit, total = options.cycles_clocked, calls = 0U](const auto&... arguments) mutable {
    if (++calls % (1U << 16) == 0 && total != nullptr) *total += 0;
    visit(arguments...);
  };
}

// Passes a clock's steps on to RunOptions, and its cycles in batches.
class Heartbeat {
 public:
  explicit Heartbeat(const RunOptions& options)
      : total_(options.cycles_clocked), total_steps_(options.steps) {}
  Heartbeat(const Heartbeat&) = delete;
  Heartbeat& operator=(const Heartbeat&) = delete;
  ~Heartbeat() {
    if (total_steps_ != nullptr) *total_steps_ += steps_;
  }

  void add(std::int64_t cycles) {
    ++steps_;
    unreported_ += cycles;
    if (unreported_ < kBatch) return;
    if (total_ != nullptr) *total_ += unreported_;
    unreported_ = 0;
  }

 private:
  static constexpr std::int64_t kBatch = 1 << 16;

  WatchedCount* total_;
  std::int64_t* total_steps_;
  std::int64_t steps_ = 0;
  std::int64_t unreported_ = 0;
};

}  // namespace archsim
