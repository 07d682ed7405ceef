#include "archsim/runner/simulate.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "archsim/support/error.hpp"
#include "core/graph/passes/placement.hpp"
#include "core/runner/known_outcomes.hpp"
#include "core/runner/launches.hpp"
#include "core/runner/run_op.hpp"
#include "core/runner/steps.hpp"
#include "core/runner/system_result.hpp"
#include "core/runner/system_totals.hpp"
#include "core/support/parallel.hpp"
#include "core/system/system.hpp"

namespace archsim {
namespace {

// Plays one op's requests once for each of its repeats, from cycle `start`, and moves that on.
void replay(const std::vector<DramRequest>& requests, const Simulation::Entry& entry,
            const DramSink& sink, Time& start) {
  constexpr std::int64_t kMaxRequests = std::int64_t{1} << 30;
  if (Count{std::ssize(requests) + 1} * entry.op->count > kMaxRequests) {
    fail(
        "with its repeats, this op makes more DRAM requests than the limit of 2^30 for "
        "--dram-trace");
  }
  for (std::int64_t repeat = 0; repeat < entry.op->count; ++repeat) {
    for (const DramRequest& request : requests) {
      sink({start + request.cycle, request.address, request.is_write});
    }
    start += static_cast<Time>(entry.once->result.cycles().real());
  }
}

// One chip's ops, each with its outcome and any DRAM requests. Transfers take no time yet.
struct ChipRun {
  std::vector<Simulation::Entry> entries;
  std::map<const Outcome*, std::vector<DramRequest>> requests;
  std::shared_ptr<const simt::DeviceMemory> arrays;
};

Outcome nothing_on_chip(const Model& model) {
  return {{}, model.chip().types.front(), {}, {}, model.empty_result()};
}

// An op starts on an idle machine, so identical ones with the same placement are run once.
struct DistinctOps {
  DistinctOps(const Trace& trace, const std::vector<Placement>& all) {
    const auto precedes = [&](std::size_t left, std::size_t right) {
      return std::tie(trace.ops[left].work, all[left]) <
             std::tie(trace.ops[right].work, all[right]);
    };
    std::map<std::size_t, std::size_t, decltype(precedes)> numbers(precedes);
    number_of_op.reserve(trace.ops.size());
    for (std::size_t at = 0; at < trace.ops.size(); ++at) {
      const auto [known, is_new] = numbers.try_emplace(at, ops.size());
      if (is_new) ops.emplace_back(&trace.ops[at], all[at]);
      number_of_op.push_back(known->second);
    }
  }

  std::vector<std::pair<const TraceOp*, Placement>> ops;
  std::vector<std::size_t> number_of_op;
};

// The trace is one chip's, unless the `placements` of its ops are given.
ChipRun run_ops(const Machine& machine, const Trace& trace, const SimulationOptions& options,
                const std::vector<Placement>& placements = {}) {
  const DistinctOps found(trace,
                          placements.empty() ? place_tensors(*machine.model, trace) : placements);
  const auto& distinct = found.ops;
  const std::shared_ptr<const Machine> runs_on = machine_for_ops(machine, trace);

  Progress unwatched;
  Progress& progress = options.progress != nullptr ? *options.progress : unwatched;
  std::vector<std::shared_ptr<const Outcome>> outcomes(distinct.size());
  const auto known = [&](std::size_t number) -> std::shared_ptr<const Outcome>& {
    return options.known->of(*distinct[number].first, distinct[number].second, options);
  };
  std::vector<std::size_t> unknown;
  std::vector<const TraceOp*> launches;
  for (std::size_t number = 0; number < distinct.size(); ++number) {
    if (options.known != nullptr) outcomes[number] = known(number);
    if (outcomes[number]) continue;
    const TraceOp* op = distinct[number].first;
    op->launch() != nullptr ? launches.push_back(op) : unknown.push_back(number);
  }
  progress.ops_total += std::ssize(unknown) + std::ssize(launches);
  const LaunchOutcomes launched = run_launches(*runs_on, trace, launches, options);
  for (std::size_t at = 0; at < launches.size(); ++at)
    outcomes[found.number_of_op[launches[at] - trace.ops.data()]] = launched.outcomes[at];
  std::vector<std::vector<DramRequest>> requests(distinct.size());
  run_in_parallel(unknown.size(), options.jobs, [&](std::size_t at) {
    const std::size_t number = unknown[at];
    FullOptions hooks{.cycles_clocked = &progress.cycles_clocked};
    if (options.dram_sink) {
      hooks.dram_sink = [&](const DramRequest& request) { requests[number].push_back(request); };
    }
    const auto& [source, placement] = distinct[number];
    const TraceOp op = placed(*source, placement);
    Outcome outcome = at_place({trace.file, op.line}, [&] {
      return std::holds_alternative<Transfer>(op.work)
                 ? nothing_on_chip(*machine.model)
                 : run_op(*runs_on, trace, op, options, hooks);
    });
    outcome.placement = placement;
    outcomes[number] = std::make_shared<Outcome>(std::move(outcome));
    progress.ops_done += 1;
  });

  ChipRun run{.entries = {}, .requests = {}, .arrays = launched.arrays};
  run.entries.reserve(trace.ops.size());
  for (const TraceOp& op : trace.ops)
    run.entries.push_back({&op, outcomes[found.number_of_op[run.entries.size()]]});
  for (std::size_t number = 0; number < distinct.size(); ++number) {
    run.requests[outcomes[number].get()] = std::move(requests[number]);
    if (options.known != nullptr) known(number) = outcomes[number];
  }
  return run;
}

void check_options(const System& system, const Plan& plan, const SimulationOptions& options) {
  if (system.splits() && (options.given.a || options.given.b || options.keep_output)) {
    fail(
        "--a, --b and --c-out need the whole product on one chip; leave out parallel.tensor and "
        "the like");
  }
  if (options.dram_sink && !plan.stages.empty()) {
    fail(
        "--dram-trace is for one chip and one batch; leave out parallel.pipeline and "
        "parallel.microbatches");
  }
}

Count sum_cycles(const std::vector<Simulation::Entry>& entries) {
  Count cycles;
  for (const Simulation::Entry& entry : entries) cycles += entry.cycles();
  return cycles;
}

}  // namespace

const Names& engine_names() {
  static const Names names = {"fast", "step", "full", "rtl"};
  return names;
}

Result Simulation::Entry::result() const {
  if (whole) return *whole;
  Result all = once->result;
  all.add(once->result, op->count - 1);
  return all;
}

std::string_view Simulation::Entry::kind_name() const {
  if (transfer() == nullptr) return once->shape.name();
  return name_of(transfer()->kind);
}

std::shared_ptr<const Machine> machine_for_ops(const Machine& machine, const Trace& trace) {
  if (!machine.model->chip().warm || !is_network(trace))
    return {std::shared_ptr<const Machine>(), &machine};
  return std::make_shared<const Machine>(machine.with({"memory.warm=false"}));
}

Simulation simulate(const Machine& machine, const Trace& trace, const SimulationOptions& options) {
  if (!trace.steps.empty()) return simulate_steps(machine, trace, options);
  const System& system = *machine.system;
  const auto beyond = std::make_shared<SystemResult>();
  beyond->plan = plan_for(machine, trace);
  const Trace& typed = beyond->plan.typed ? *beyond->plan.typed : trace;
  const std::optional<Trace>& planned = beyond->plan.trace;
  check_options(system, beyond->plan, options);
  ChipRun run = run_ops(machine, planned ? *planned : typed, options, beyond->plan.placements);
  Simulation simulation{
      &machine, options.engine, std::move(run.entries), machine.model->empty_result(),
      {},       system.chips(), system.replicas(),      beyond};
  simulation.arrays = run.arrays;
  simulation.ran_on = machine_for_ops(machine, trace);
  beyond->one_chip_cycles = !system.splits() ? sum_cycles(simulation.entries)
                                             : sum_cycles(run_ops(machine, typed,
                                                                  {.jobs = options.jobs,
                                                                   .progress = options.progress,
                                                                   .known = options.known})
                                                              .entries);
  at_place({trace.file}, [&] {
    time_transfers(simulation, *beyond);
    if (system.chips() > 1 || system.splits()) count_all_chips(simulation);
  });

  Time start = 0;
  for (const Simulation::Entry& entry : simulation.entries) {
    at_place({trace.file, entry.op->line}, [&] {
      simulation.total.add(entry.whole ? *entry.whole : entry.once->result,
                           entry.whole ? 1 : entry.op->count);
      if (!options.dram_sink) return;
      if (entry.transfer() == nullptr) {
        replay(run.requests[entry.once.get()], entry, options.dram_sink, start);
      } else {
        start += static_cast<Time>(entry.cycles().real());
      }
    });
    if (const auto& verified = entry.once->verified) {
      (simulation.verified ? *simulation.verified : simulation.verified.emplace()).add(*verified);
    }
  }
  beyond->one_chip_cycles +=
      simulation.total.stack.by_cause[machine.model->schema().host_link_cause()];
  if (system.stages == 1) beyond->interval_cycles = simulation.total.cycles();
  return simulation;
}

}  // namespace archsim
