#include "frontends/cli/extra_outputs.hpp"

#include <bit>

#include "archsim/support/error.hpp"
#include "frontends/cli/files.hpp"
#include "frontends/readers/npy_reader.hpp"
#include "frontends/replay/timeline.hpp"
#include "frontends/reports/dram_trace.hpp"
#include "frontends/reports/npy_writer.hpp"
#include "rtl_models/rtl.hpp"

namespace archsim {
namespace {

void read_window(const std::string& text, rtl::Probes& probes) {
  const auto ends = split(text, ':');
  if (ends.size() != 2) fail("--window takes FIRST:LAST, such as 100:200, not {}", quote(text));
  if (!trim(ends[0]).empty()) {
    probes.first = parse_integer("the window's first cycle", ends[0], 0, kNever);
  }
  if (!trim(ends[1]).empty()) {
    probes.last = parse_integer("the window's last cycle", ends[1], probes.first, kNever);
  }
}

std::int64_t request_bytes_in(const std::string& text) {
  const std::int64_t bytes =
      text.empty() ? 64 : parse_integer("--dram-request-bytes", text, 8, 4096);
  if (!std::has_single_bit(static_cast<std::uint64_t>(bytes)))
    fail("--dram-request-bytes must be a power of two, not {}", quote(text));
  return bytes;
}

}  // namespace

ExtraOutputs::ExtraOutputs(const EngineOptions& arguments, Destination destination,
                           const Machine& machine, const Trace& trace, SimulationOptions& options)
    : destination_(destination), jobs_(options.jobs) {
  const bool names_values =
      !arguments.a.empty() || !arguments.b.empty() || !arguments.c_out.empty();
  if ((names_values || arguments.watches_rtl()) && trace.ops.size() > 1) {
    throw InputError(fmt::format("{} for a trace of one op, and this is a second",
                                 names_values ? "--a, --b and --c-out are"
                                              : "--vcd, --array-view and --stimulus are"),
                     {trace.file, trace.ops[1].line});
  }
  if ((names_values || arguments.watches_rtl()) &&
      std::holds_alternative<Transfer>(trace.ops.front().work)) {
    throw InputError("a copy or a collective has no values or signals; give an op that computes",
                     {trace.file, trace.ops.front().line});
  }
  if (names_values && trace.ops.front().launch() != nullptr)
    fail("a kernel's values are in arrays; use init=FILE.npy, --save and --expect");
  options.verify = arguments.verify || names_values;
  if (!arguments.a.empty()) options.given.a = read_npy(arguments.a);
  if (!arguments.b.empty()) options.given.b = read_npy(arguments.b);
  if (!arguments.c_out.empty()) values_ = &add(arguments.c_out);
  options.keep_output = values_ != nullptr;
  if (!arguments.timeline.empty()) timeline_ = &add(arguments.timeline);

  if (!arguments.dram_trace.empty()) {
    const auto format = static_cast<DramFormat>(
        arguments.dram_format.empty()
            ? 0
            : choose("DRAM format", arguments.dram_format, dram_format_names()));
    options.dram_sink = dram_trace_writer(add(arguments.dram_trace).stream(), format,
                                          machine.model->dram_access_bytes(),
                                          request_bytes_in(arguments.dram_request_bytes));
  }
  watch_rtl(arguments, machine);
  probes_.cycles_clocked = &options.progress->cycles_clocked;
  options.run_rtl = [this, on = machine_for_ops(machine, trace)](const Program& program,
                                                                 Memory& memory) {
    return rtl::run(*on, program, memory, probes_);
  };
}

void ExtraOutputs::watch_rtl(const EngineOptions& arguments, const Machine& machine) {
  if (!arguments.window.empty()) read_window(arguments.window, probes_);
  if (!arguments.vcd.empty()) {
    probes_.waveform = &vcd_.emplace(add(arguments.vcd).stream(), machine.model->chip().clock_mhz);
  }
  if (!arguments.array_view.empty()) {
    probes_.array = ArrayView(add(arguments.array_view).stream());
  }
  if (arguments.stimulus.empty()) return;
  make_folder(arguments.stimulus);
  const auto file = [&](const char* name) -> std::ostream& {
    return add(std::filesystem::path(arguments.stimulus) / name).stream();
  };
  probes_.array_ports = [&writer = stimulus_.emplace(file("stimulus.hex"), file("expected.hex"),
                                                     file("parameters.vh"))](
                            const rtl::ArrayCycle& cycle) { writer.write(cycle); };
}

Output& ExtraOutputs::add(const std::string& path) {
  if (path == "-" && !destination_.may_use_stdout) {
    fail("only a text report can share standard output; give a file name in place of -, or use -o");
  }
  return outputs_.emplace_back(destination_.console.out, path);
}

void ExtraOutputs::commit(const Simulation& simulation) {
  // Copies to and from the host may stand around the one op.
  for (const Simulation::Entry& entry : simulation.entries) {
    if (values_ != nullptr && entry.once->output) write_npy(values_->stream(), *entry.once->output);
  }
  if (timeline_ != nullptr) write_timeline(timeline_->stream(), simulation, jobs_);
  if (vcd_) vcd_->finish();
  if (stimulus_) stimulus_->finish();
  for (Output& output : outputs_) output.commit();
}

}  // namespace archsim
