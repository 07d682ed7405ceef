#pragma once

#include <span>

#include "archsim/runner/simulate.hpp"
#include "core/simt/timing/device.hpp"

namespace archsim {

// Runs CUDA kernels in order on one machine, which must be a GPU. They share its memory.
class LaunchRunner {
 public:
  LaunchRunner(const Machine& machine, simt::DeviceMemory& memory,
               const SimulationOptions& options);

  // With `needs_values`, every block runs. After a launch has run twice in a row, it finds and
  // leaves the caches the same each time, and is not timed again.
  std::shared_ptr<const Outcome> run(const simt::Launch& launch, bool needs_values);

 private:
  // All that a launch's addresses can depend on, unless they depend on values.
  using Key = std::tuple<std::shared_ptr<const simt::Code>, simt::Dim3, simt::Dim3, std::int64_t,
                         std::int64_t, std::string>;
  // The last launch, and how often it has run in a row.
  struct Streak {
    Key key = {};
    int times = 0;
    std::shared_ptr<const Outcome> outcome = {};
    bool changes_memory = false;                // even when it is repeated
    std::optional<std::size_t> unchanged = {};  // the hash of a memory that it left as it was
  };

  void repeat_for_values(const simt::Launch& launch);
  std::shared_ptr<const Outcome> time(const simt::Launch& launch, bool needs_values);

  simt::DeviceMemory& memory_;
  Streak streak_;
  const Machine& machine_;
  const SimulationOptions& options_;
  gpu::ThreadGpu gpu_;
  int films_left_;
};

struct LaunchOutcomes {
  std::vector<std::shared_ptr<const Outcome>> outcomes;
  std::shared_ptr<const simt::DeviceMemory> arrays;  // if the options keep them
};

// A trace's kernels. Each runs all its blocks if anything later depends on the values.
LaunchOutcomes run_launches(const Machine& machine, const Trace& trace,
                            std::span<const TraceOp* const> ops, const SimulationOptions& options);

}  // namespace archsim
