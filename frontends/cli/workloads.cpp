#include "frontends/cli/workloads.hpp"

#include <algorithm>
#include <array>

#include "archsim/runner.hpp"

namespace archsim {
namespace {

struct WorkloadVariable {
  std::string_view name;
  std::string WorkloadOptions::* option;
};
constexpr std::array<WorkloadVariable, 10> kWorkloadVariables = {{
    {"batch", &WorkloadOptions::batch},
    {"seq", &WorkloadOptions::seq},
    {"phase", &WorkloadOptions::phase},
    {"past", &WorkloadOptions::past},
    {"new_tokens", &WorkloadOptions::new_tokens},
    {"optimizer", &WorkloadOptions::optimizer},
    {"dtype", &WorkloadOptions::dtype},
    {"b_dtype", &WorkloadOptions::b_dtype},
    {"b_group", &WorkloadOptions::b_group},
    {"kv_dtype", &WorkloadOptions::kv_dtype},
}};

// Gives each NAME=VALUE to the option of that name, or else to --define.
void assign_variables(WorkloadOptions& options, const Names& variables) {
  for (const std::string& assignment : variables) {
    const auto [name, value] = split_assignment("a variable", assignment);
    if (value.empty()) fail("{} lacks a value", quote(assignment));
    const auto known = std::ranges::find(kWorkloadVariables, name, &WorkloadVariable::name);
    if (known != kWorkloadVariables.end()) {
      options.*known->option = value;
    } else if (name == "skip_uncosted") {
      options.skip_uncosted = parse_flag(name, value);
    } else {
      options.definitions.push_back(assignment);
    }
  }
}

}  // namespace

Workload workload_from(WorkloadOptions options) {
  Names fixed = options.definitions;
  for (const auto& [name, option] : kWorkloadVariables) {
    if (!(options.*option).empty()) fixed.push_back(fmt::format("{}={}", name, options.*option));
  }
  const auto load = [options = std::move(options)](const Machine& machine, const Names& varied) {
    WorkloadOptions at = options;
    assign_variables(at, varied);
    return at.load(&machine);
  };
  return {load, std::move(fixed)};
}

Workload load_workload(const std::string& path, const Names& variables) {
  WorkloadOptions options;
  options.file = path;
  assign_variables(options, variables);
  options.hold();
  return workload_from(std::move(options));
}

Workload parse_workload(const std::string& name, std::string bytes, const Names& variables) {
  WorkloadOptions options;
  options.file = name;
  options.held = std::make_shared<SourceText>(SourceText{name, std::move(bytes)});
  assign_variables(options, variables);
  return workload_from(std::move(options));
}

Workload built_in_workload(const std::string& name, const Names& variables) {
  WorkloadOptions options;
  options.model = name;
  assign_variables(options, variables);
  return workload_from(std::move(options));
}

}  // namespace archsim
