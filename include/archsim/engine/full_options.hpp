#pragma once

#include <functional>

#include "archsim/engine/clock.hpp"
#include "archsim/support/watched_count.hpp"

namespace archsim {

// One transaction: a CPU's line, a GPU's sector or a TPU's burst.
struct DramRequest {
  Time cycle = 0;  // when it joins DRAM's queue, from the start of the op's launch
  std::int64_t address = 0;
  bool is_write = false;
};

using DramSink = std::function<void(const DramRequest&)>;

struct FullOptions {
  // If set, grows with the cycles clocked on all cores.
  WatchedCount* cycles_clocked = nullptr;
  // If set, is given every DRAM request in time order, once the op has run.
  DramSink dram_sink = {};

  [[nodiscard]] RunOptions run_options() const { return {.cycles_clocked = cycles_clocked}; }
};

}  // namespace archsim
