#pragma once

#include "core/runner/known_outcomes.hpp"
#include "core/runner/launches.hpp"
#include "frontends/cuda/compiler.hpp"
#include "frontends/cuda/headers/archsim_link.h"
#include "frontends/cuda/linker.hpp"

namespace archsim::cuda {

// Runs a whole CUDA program. Its host code is a process of its own, whose calls to the runtime
// this carries out on a simulated GPU.
class Session {
 public:
  // Compiles it. With `films`, the first kernels are recorded for a replay.
  Session(const Machine& machine, const CudaSource& source, bool films);

  // Returns the program's exit status. A fault in a kernel ends the program, and is thrown.
  int run(const Names& arguments);
  // Of its kernels and copies, in order; none if it had none. It refers to this object.
  std::optional<Simulation> simulation();

 private:
  struct Reply {
    std::array<std::uint64_t, 8> numbers{};
    std::string bytes = {};
  };
  using Numbers = std::span<const std::uint64_t>;

  Reply answer(Request request, Numbers numbers, const std::string& bytes);
  Reply copy(Request request, Numbers numbers, const std::string& bytes);
  Reply launch(Numbers numbers, const std::string& bytes);
  Reply occupancy(Numbers numbers, const std::string& kernel);
  [[nodiscard]] Reply describe_device() const;
  void add_transfer(Direction direction, std::uint64_t bytes);

  const Machine& machine_;
  KnownOutcomes known_;
  SimulationOptions options_;
  simt::DeviceMemory memory_;
  LaunchRunner runner_;
  Compiler compiler_;
  LinkedModule module_;
  std::shared_ptr<const simt::Sources> sources_;
  std::string program_;
  Trace trace_;
  double seconds_ = 0;
  int allocations_ = 0;
};

}  // namespace archsim::cuda
