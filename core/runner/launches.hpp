#pragma once

#include <map>
#include <span>

#include "archsim/runner/simulate.hpp"
#include "core/simt/timing/device.hpp"

namespace archsim {

// Runs CUDA kernels in order on one machine, which must be a GPU. They share its memory.
class LaunchRunner {
 public:
  LaunchRunner(const Machine& machine, simt::DeviceMemory& memory,
               const SimulationOptions& options);

  // With `needs_values`, every block runs. In a loop, a launch soon finds the caches as it did the
  // time before, and is then not timed again.
  std::shared_ptr<const Outcome> run(const simt::Launch& launch, bool needs_values);

 private:
  // All that a launch's addresses can depend on, unless they depend on values.
  using Key = std::tuple<std::shared_ptr<const simt::Code>, simt::Dim3, simt::Dim3, std::int64_t,
                         std::int64_t, std::string>;
  struct Seen {
    int times = 0;
    std::shared_ptr<const Outcome> outcome;
    bool changes_memory = false;           // even when it is repeated
    std::optional<std::size_t> unchanged;  // the hash of a memory that it left as it was
  };

  void repeat_for_values(const simt::Launch& launch, Seen& seen);
  std::shared_ptr<const Outcome> time(const simt::Launch& launch, bool needs_values);

  simt::DeviceMemory& memory_;
  Key last_;
  std::map<std::pair<Key, Key>, Seen> seen_;  // by a launch and the one before it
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
