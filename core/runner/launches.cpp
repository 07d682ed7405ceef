#include "core/runner/launches.hpp"

#include "archsim/energy/governor.hpp"
#include "archsim/runner/estimates.hpp"
#include "core/runner/architectures.hpp"
#include "core/simt/execution/block.hpp"

namespace archsim {
namespace {

const Model& gpu_of(const Machine& machine, const SimulationOptions& options) {
  if (machine.architecture->name != "gpu")
    fail("only a GPU runs CUDA kernels, and {} is none", quote(machine.name));
  if (options.engine == Engine::kRtl || options.dram_sink)
    fail("a CUDA kernel has no rtl engine and no DRAM trace");
  return *machine.model;
}

Assumptions assumptions_of(const simt::Profile& profile, const Chip& chip) {
  const auto plural = [](std::int64_t count, std::string_view thing) {
    return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
  };
  const simt::Launch& launch = profile.launch;
  std::string start =
      chip.warm ? "in the L2, if they fit" : "in DRAM, or where the kernels before left them";
  return {fmt::format("{} registers a thread{}, and {} bytes of shared memory a block",
                      profile.registers, launch.registers == 0 ? " (estimated)" : "",
                      launch.shared_bytes()),
          fmt::format("up to {} of {} on an SM, limited by its {}",
                      plural(profile.blocks_per_sm, "block"), plural(launch.warps(), "warp"),
                      profile.occupancy_limit),
          chip.ideal ? "in L1, as memory is ideal" : start};
}

}  // namespace

LaunchRunner::LaunchRunner(const Machine& machine, simt::DeviceMemory& memory,
                           const SimulationOptions& options)
    : memory_(memory),
      machine_(machine),
      options_(options),
      gpu_(gpu_of(machine, options), memory),
      films_left_(options.films ? 8 : 0) {}

std::shared_ptr<const Outcome> LaunchRunner::run(const simt::Launch& launch, bool needs_values) {
  const Key key{launch.code,      launch.grid,      launch.block, launch.dynamic_shared_bytes,
                launch.registers, launch.parameters};
  if (key != streak_.key) streak_ = {.key = key};
  if (++streak_.times <= 2 || launch.code->is_data_dependent || launch.code->needs_all_blocks) {
    streak_.outcome = time(launch, needs_values);
  } else if (needs_values) {
    repeat_for_values(launch);
  }
  return streak_.outcome;
}

// A loop that times a kernel mostly writes the same results again and again.
void LaunchRunner::repeat_for_values(const simt::Launch& launch) {
  constexpr double kBytesHashedInAnInstruction = 100;
  const double instructions = streak_.outcome->profile->total.counts[simt::kWarpInstructions];
  if (streak_.changes_memory ||
      real(memory_.bytes()) > kBytesHashedInAnInstruction * instructions) {
    simt::run_for_values(launch, memory_);
  } else if (const std::size_t before = memory_.hash(); streak_.unchanged != before) {
    simt::run_for_values(launch, memory_);
    streak_.changes_memory = memory_.hash() != before;
    streak_.unchanged = before;
  }
}

std::shared_ptr<const Outcome> LaunchRunner::time(const simt::Launch& launch, bool needs_values) {
  gpu::Coverage coverage = needs_values ? gpu::Coverage::kAllValues : gpu::Coverage::kSample;
  if (options_.engine != Engine::kFast) coverage = gpu::Coverage::kAllCycles;
  const RunOptions how{.cycles_clocked = options_.progress != nullptr
                                             ? &options_.progress->cycles_clocked
                                             : nullptr};
  gpu::LaunchRun run = gpu_.run(launch, coverage, how, films_left_-- > 0);
  add_energy(machine_, run.dtype, run.result);
  govern(
      Meter(*machine_.model, *machine_.energy),
      [&](double mhz) {
        return run.reclocked(*machine_.with({fmt::format("clock_mhz={}", mhz)}).model);
      },
      run.result);
  Outcome outcome{simt::KernelOp{launch.grid, launch.block},
                  run.dtype,
                  {},
                  assumptions_of(run.profile, machine_.model->chip()),
                  run.result};
  outcome.profile = std::make_shared<simt::Profile>(std::move(run.profile));
  return std::make_shared<Outcome>(std::move(outcome));
}

LaunchOutcomes run_launches(const Machine& machine, const Trace& trace,
                            std::span<const TraceOp* const> ops, const SimulationOptions& options) {
  if (ops.empty()) return {};
  const auto memory = std::make_shared<simt::DeviceMemory>(*ops.front()->launch()->arrays);
  LaunchRunner runner = at_place({trace.file, ops.front()->line},
                                 [&] { return LaunchRunner(machine, *memory, options); });
  std::size_t valued = options.keep_arrays || options.verify ? ops.size() : 0;
  for (std::size_t at = valued; at < ops.size(); ++at)
    valued = ops[at]->launch()->code->is_data_dependent ? at : valued;
  LaunchOutcomes all{{}, options.keep_arrays ? memory : nullptr};
  for (std::size_t at = 0; at < ops.size(); ++at) {
    const simt::Launch& launch = *ops[at]->launch();
    all.outcomes.push_back(
        at_place({trace.file, ops[at]->line}, [&] { return runner.run(launch, at < valued); }));
    if (options.progress != nullptr) options.progress->ops_done += 1;
  }
  return all;
}

}  // namespace archsim
