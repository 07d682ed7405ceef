#include "frontends/grading/judge.hpp"

#include <sstream>

#include "archsim/support/error.hpp"
#include "archsim/support/words.hpp"
#include "frontends/readers/machine_reader.hpp"
#include "frontends/reports/reports.hpp"

namespace archsim::grading {
namespace {

// A trace refuses a definition that it has no use for.
Names used_in(const SourceText& source, Names variables) {
  std::erase_if(variables, [&](const std::string& variable) {
    return !contains(source.text, "$" + variable.substr(0, variable.find('=')));
  });
  return variables;
}

}  // namespace

Machine Task::machine() const {
  const std::string& name = assignment.machine;
  return load_machine(name.ends_with(".toml") ? assignment.path_of(name) : name, part.settings);
}

Trace Task::problem(const Machine& machine, std::optional<cuda::File> handed_in) const {
  constexpr std::int64_t kMaxBytes = 1 << 24;
  const SourceText source = read_text(assignment.path_of(part.problem), kMaxBytes);
  Trace trace =
      read_trace(source, &machine,
                 {used_in(source, variables), {}, assignment.seed, std::move(handed_in), part.op});
  if (part.op.empty()) return trace;
  std::erase_if(trace.ops, [&](const TraceOp& op) { return op.name != part.op; });
  if (trace.ops.empty()) fail("{} has no op called {}", part.problem, quote(part.op));
  return trace;
}

Trace Task::sealed(const SourceText& source, const Machine& machine) const {
  return read_trace(source, &machine,
                    {.definitions = used_in(source, variables), .dtype = {}, .is_sealed = true});
}

SimulationOptions Task::options(Engine usual) const {
  return {.engine = assignment.engine.value_or(usual), .given = {{}, {}, assignment.seed}};
}

std::string report_of(const Simulation& simulation) {
  std::ostringstream json;
  write_json(json, simulation, {});
  return std::move(json).str();
}

}  // namespace archsim::grading
