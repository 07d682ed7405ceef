#include "core/simt/timing/device.hpp"

#include <cmath>

#include "archsim/support/math.hpp"
#include "core/models/gpu/model.hpp"
#include "core/models/gpu/traffic.hpp"
#include "core/simt/timing/coalescer.hpp"
#include "core/simt/timing/pipes.hpp"

namespace archsim::gpu {
namespace {

CpiStack with_launch(const Config& config, CpiStack stack) {
  stack.by_cause[kLaunch] = config.chip.launch_cycles();
  return stack;
}

void enter_lines(const simt::Code& code, const ThreadTiming& timing,
                 std::vector<simt::LineProfile> lines, simt::Profile& profile) {
  for (std::size_t pc = 0; pc < code.instructions.size(); ++pc)
    lines[code.instructions[pc].line].add({.stalls = timing.stalls[pc]});
  for (std::size_t at = 0; at < lines.size(); ++at) {
    simt::LineProfile& line = lines[at];
    line.place = code.lines[at];
    for (double& count : line.counts) count = std::round(count);
    for (double& cycles : line.stalls) cycles = std::round(cycles);
    profile.total.add(line);
    if (line.counts[simt::kWarpInstructions] > 0) profile.lines.push_back(line);
  }
  std::ranges::sort(profile.lines, {}, [](const simt::LineProfile& line) {
    return std::tie(line.place.file, line.place.line);
  });
}

}  // namespace

CpiStack LaunchRun::reclocked(const Model& slower) const {
  const Config& config = config_of(slower);
  return with_launch(config,
                     clock_blocks(config, profile.launch, residence, census, {}, false).stack);
}

ThreadGpu::ThreadGpu(const Model& model, simt::DeviceMemory& memory)
    : model_(model),
      config_(config_of(model)),
      memory_(memory),
      l2_(std::llround(real(config_.l2_kib * kKib) * config_.memory_share()), config_.l2_ways) {}

// As if the kernel had just run: the arrays that fit are in the L2, and need not be written back.
void ThreadGpu::warm_up() {
  auto room = static_cast<std::uint64_t>(l2_.bytes());
  for (const simt::DeviceMemory::Array& array : memory_.arrays()) {
    if (!array.data || array.bytes > room) continue;
    room -= array.bytes;
    for (std::uint64_t byte = 0; byte < array.bytes; byte += kLineBytes)
      l2_.write((array.address + byte) / kLineBytes, 0b1111);
  }
}

LaunchRun ThreadGpu::run(const simt::Launch& launch, Coverage coverage, const RunOptions& options,
                         bool films) {
  launch.check();
  const simt::Code& code = *launch.code;
  const Residence residence(config_, launch);
  check_units(config_, code);
  if (config_.chip.warm) warm_up();
  memory_.set_parameters(launch.parameters);
  LaunchRun run{model_.empty_result(),
                type_of(code),
                {},
                residence,
                take_census(config_, launch, residence, coverage, memory_, l2_)};
  ThreadTiming timing = clock_blocks(config_, launch, residence, run.census, options, films);

  const std::int64_t blocks = launch.grid.count();
  Result& result = run.result;
  std::vector<simt::LineProfile> lines(code.lines.size());
  run.census.tally.report(real(blocks) / real(run.census.blocks_counted), lines, result);
  result.stack = with_launch(config_, timing.stack);
  result.cycles_at_peak =
      result.macs.real() / real(config_.sms() * config_.sm_macs_per_cycle(run.dtype));
  result.counters[kOccupancy] = {timing.stack.cycles().scaled_by(timing.resident_warps),
                                 timing.stack.cycles() * config_.max_warps};
  result.counters[kBlocks].part = blocks;
  result.counters[kWaves].part = ceil_div(blocks, residence.sms * residence.blocks_per_sm);
  run.profile = {launch,
                 {},
                 {},
                 residence.registers,
                 residence.blocks_per_sm,
                 residence.limit,
                 blocks < config_.sms() * residence.blocks_per_sm,
                 timing.loads,
                 run.census.blocks_run,
                 run.census.blocks_counted,
                 timing.blocks_clocked,
                 std::move(run.census.printed),
                 std::move(timing.film)};
  enter_lines(code, timing, std::move(lines), run.profile);
  return run;
}

}  // namespace archsim::gpu
