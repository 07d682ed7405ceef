#include "archsim/support/error.hpp"
#include "core/simt/execution/comparison.hpp"
#include "core/simt/execution/launch.hpp"
#include "frontends/grading/judge.hpp"

namespace archsim::grading {
namespace {

// The problem's trace fixes the arrays and the launches. Only the kernels' file is the student's.
class KernelJudge final : public Judge {
 public:
  using Judge::Judge;

  std::string run_reference(const SourceText* reference) override {
    return run_kernels(*reference, [&](const simt::DeviceMemory::Array& array) {
      simt::ArraySpec& right = right_[array.spec.name];
      right = array.spec;
      right.contents.assign(array.data.get(), array.bytes);
    });
  }

  [[nodiscard]] std::string run(const SourceText& submission) const override {
    return run_kernels(submission, [&](const simt::DeviceMemory::Array& array) {
      const std::string difference = simt::difference(array, right_.at(array.spec.name));
      if (!difference.empty()) fail("its result is wrong: {}", difference);
    });
  }

 private:
  // Every block is clocked, as a kernel could otherwise do its work in those that a sample skips.
  std::string run_kernels(
      const SourceText& source,
      const std::function<void(const simt::DeviceMemory::Array&)>& visit) const {
    const Machine machine = task().machine();
    const Trace trace = task().problem(machine, cuda::File{task().assignment.file, source.text});
    const auto is_handed_in = [&](const TraceOp& op) {
      return op.launch() != nullptr && op.launch()->sources->contains(task().assignment.file);
    };
    if (std::ranges::none_of(trace.ops, is_handed_in))
      fail("its problem launches no kernel with file={}", task().assignment.file);
    SimulationOptions options = task().options(Engine::kStep);
    options.keep_arrays = true;
    const Simulation simulation = simulate(machine, trace, options);
    const std::vector<simt::DeviceMemory::Array>& arrays = simulation.arrays->arrays();
    for (const std::string& name : task().part.check) {
      const auto found =
          std::ranges::find(arrays, name, [](const auto& array) { return array.spec.name; });
      if (found == arrays.end()) fail("its problem has no array {} to check", quote(name));
      visit(*found);
    }
    return report_of(simulation);
  }

  std::map<std::string, simt::ArraySpec> right_;
};

}  // namespace

std::unique_ptr<Judge> make_kernel_judge(Task task) {
  return std::make_unique<KernelJudge>(std::move(task));
}

}  // namespace archsim::grading
