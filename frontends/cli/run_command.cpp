#include <optional>

#include "archsim/studies/study.hpp"
#include "archsim/support/error.hpp"
#include "core/runner/notes.hpp"
#include "core/runner/system_result.hpp"
#include "core/simt/execution/profile.hpp"
#include "frontends/cli/array_outputs.hpp"
#include "frontends/cli/commands.hpp"
#include "frontends/cli/extra_outputs.hpp"
#include "frontends/cli/format.hpp"
#include "frontends/cli/machine_options.hpp"
#include "frontends/cli/progress_line.hpp"
#include "frontends/cli/workload_options.hpp"
#include "frontends/cli/workloads.hpp"
#include "frontends/pages/pages.hpp"
#include "frontends/reports/reports.hpp"

namespace archsim {
namespace {

void report_faults(const Trace& trace, const Simulation& simulation, std::ostream& err) {
  for (const Simulation::Entry& entry : simulation.entries) {
    const std::optional<VerificationResult>& verified = entry.once->verified;
    if (!verified || verified->ok()) continue;
    err << fmt::format("{}:{}: {} fails its check: {}\n", trace.file,
                       verified->fault.line != 0 ? verified->fault.line : entry.op->line,
                       quote(entry.op->name), verified->fault.problem);
  }
}

class RunCommand final : public Command {
 public:
  void declare(Options& options) override {
    machine_.declare(options);
    workload_.declare(options);
    options.push_back(output_option(output_));
    format_.declare(options);
    options.push_back(jobs_option(jobs_));
    engine_.declare(options);
  }

  [[nodiscard]] int run(const Console& console) const override {
    const Format format = format_.chosen(output_);
    Progress progress;
    SimulationOptions options{
        .engine = engine_.choose_engine(), .jobs = jobs_, .progress = &progress};
    Output output(console.out, output_);
    const Machine machine = machine_.load();
    const Trace trace = workload_.load(&machine);
    Names notes = notes_before_planning(machine, trace);
    console.note(notes);

    const bool may_use_stdout = format == Format::kText || (!output_.empty() && output_ != "-");
    ExtraOutputs extras(engine_, {console, may_use_stdout}, machine, trace, options);
    ArrayOutputs arrays(engine_, console, trace, options);
    options.films = format == Format::kHtml;
    Simulation simulation = [&] {
      ProgressLine line(console);
      line.follow(progress);
      return simulate(machine, trace, options);
    }();
    simulation.variables = given_variables(workload_from(workload_));
    console.note(add_notes(notes, notes_on_capacity(machine, simulation.system->plan.footprint)));
    for (const Simulation::Entry& entry : simulation.entries) {
      if (entry.once->profile) console.err << entry.once->profile->printed;
    }
    extras.commit(simulation);
    const bool is_as_expected = arrays.commit(simulation);
    if (format == Format::kText) write_text(output.stream(), simulation, notes);
    if (format == Format::kJson) write_json(output.stream(), simulation, notes);
    if (format == Format::kCsv) write_csv(output.stream(), simulation);
    if (format == Format::kHtml) {
      const Subject subject{workload_.model.empty() ? workload_.file : workload_.model,
                            {&machine, 1},
                            options.engine,
                            simulation.variables};
      write_html(output.stream(), subject, simulation, options.given, notes);
    }
    output.commit();
    report_faults(trace, simulation, console.err);
    return is_as_expected && (!simulation.verified || simulation.verified->ok()) ? 0 : 1;
  }

 private:
  MachineOptions machine_;
  WorkloadOptions workload_;
  EngineOptions engine_;
  std::string output_;
  FormatOption format_;
  int jobs_ = 1;
};

}  // namespace

std::unique_ptr<Command> make_run_command() { return std::make_unique<RunCommand>(); }

}  // namespace archsim
