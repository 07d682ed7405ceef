#include "archsim/studies/token_serving.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "archsim/studies/serving.hpp"
#include "archsim/support/longer_error.hpp"
#include "archsim/support/math.hpp"
#include "core/graph/generation.hpp"
#include "core/runner/notes.hpp"
#include "core/runner/plan.hpp"
#include "core/runner/studies/progress.hpp"
#include "core/runner/studies/settling.hpp"
#include "core/runner/studies/step_times.hpp"
#include "core/system/system.hpp"

namespace archsim {
namespace {

void check_counts(const char* what, const std::vector<std::int64_t>& counts, std::int64_t most) {
  if (counts.empty()) fail("serving needs {}", what);
  for (const std::int64_t count : counts) {
    if (count < 1 || count > most) fail("{} must be from 1 to {}, not {}", what, most, count);
  }
}

void check_token_serving(const StudySpec& spec, const Requests& requests,
                         const TokenServingOptions& options) {
  constexpr double kMaxNewTokens = 1e9;
  constexpr std::size_t kMaxRows = 10'000;
  if (!spec.axes.empty()) fail("serving takes no axis");
  if (spec.engine == Engine::kRtl) fail("the rtl engine is too slow to serve a language model");
  for (const char* variable : {"batch", "seq", "past", "new_tokens"}) {
    if (spec.workload.fixes(variable))
      fail("the requests in each step decide its {}; do not also give one", variable);
  }
  if (requests.new_tokens.size() != requests.size() ||
      requests.arrivals.seconds.size() != requests.size())
    fail("each request needs a time, a prompt and a number of new tokens");
  check_counts("a prompt's tokens", requests.prompts, kMaxTokens);
  check_counts("a request's new tokens", requests.new_tokens, kMaxTokens);
  check_counts("the largest batch", options.max_batches, kMaxServedBatch);
  check_counts("the tokens in a step", options.step_tokens, kMaxTokens);
  if (std::reduce(requests.new_tokens.begin(), requests.new_tokens.end(), 0.0) > kMaxNewTokens)
    fail("the requests are over the limit of 10^9 new tokens; take fewer with --requests");
  if (options.max_batches.size() * options.step_tokens.size() * (options.rates.size() + 1) >
      kMaxRows)
    fail("that is over the limit of {} rows for a machine", kMaxRows);
  for (const double rate : options.rates) {
    if (!std::isfinite(rate) || rate <= 0) fail("a rate must be over 0, not {}", rate);
  }
}

TokenServing::Lengths lengths_of(const std::vector<std::int64_t>& tokens) {
  return {std::reduce(tokens.begin(), tokens.end(), 0.0) / real(std::ssize(tokens)),
          std::ranges::max(tokens)};
}

// Latencies rise with the rate, so this halves it until the limits are met, and then bisects.
std::optional<TokensServed> highest_within(const TokenServer& server, const Requests& requests,
                                           const LatencyLimits& limits, double capacity) {
  constexpr double kLeastLoad = 1e-4;
  constexpr double kPrecision = 0.005;
  std::optional<TokensServed> best;
  double low = 0;
  for (double high = capacity * highest_settled_load(requests.arrivals);
       high - low > kPrecision * high && high > kLeastLoad * capacity;) {
    const TokensServed served = serve(server, requests, (low + high) / 2);
    const auto within = [](const Latencies& seen, const std::optional<double>& limit) {
      return !limit || seen.p99 <= *limit;
    };
    const bool meets = within(served.ttft, limits.ttft) && within(served.tpot, limits.tpot) &&
                       within(served.whole, limits.whole);
    (meets ? low : high) = served.rate;
    if (meets) best = served;
  }
  return best;
}

std::vector<TokenServing::Row> rows_of(const TokenServer& server, const Requests& requests,
                                       const TokenServingOptions& options, double capacity) {
  std::vector<double> rates = options.rates;
  if (rates.empty() && !options.limits.any()) {
    for (const double load : {0.05, 0.2, 0.4, 0.6, 0.8, 0.9, 1.1, 1.5})
      rates.push_back(load * capacity);
  }
  std::vector<TokenServing::Row> rows;
  rows.reserve(rates.size() + 1);
  for (const double rate : rates)
    rows.push_back({false, serve(server, requests, rate), rate >= capacity});
  if (options.limits.any())
    rows.push_back({true, highest_within(server, requests, options.limits, capacity)});
  return rows;
}

// A step goes through a pipeline whole, as other batches keep the other stages busy. The batches
// are kept within the memory, so only a model that does not fit with one request is streamed.
Machine machine_for_steps(const Machine& machine, const Trace& longest) {
  Names settings;
  if (machine.system->stages > 1) settings.emplace_back("parallel.microbatches=1");
  if (machine.system->streams_excess && plan_for(machine, longest).footprint.shortfall() == 0)
    settings.emplace_back("host.stream=false");
  return machine.with(settings);
}

// Fills in the services, the simulated steps and the notes.
void serve_on(const Machine& given, const Workload& workload, const SimulationOptions& how,
              const Requests& requests, const TokenServingOptions& options, TokenServing& serving) {
  std::int64_t longest = 0;
  for (std::size_t request = 0; request < requests.size(); ++request)
    longest = std::max(longest, requests.positions(request));
  const Trace longest_step = workload.load(given, {fmt::format("seq={}", longest)});
  serving.notes = notes_before_planning(given, longest_step);
  const Machine machine = machine_for_steps(given, longest_step);
  const System& system = *machine.system;
  StepTimes times(machine, workload, how);
  TokenServer server{.time_of = [&](const StepWork& work) { return times.time_of(work); },
                     .cache_bytes = [&](std::int64_t cached) { return times.cache_bytes(cached); },
                     .replicas = system.replicas(),
                     .stages = system.stages};
  for (const std::int64_t max_batch : options.max_batches) {
    for (const std::int64_t step_tokens : options.step_tokens) {
      server.max_batch = max_batch;
      server.step_tokens = step_tokens;
      const Footprint step =
          times.footprint(std::min(step_tokens, max_batch * serving.prompts.most));
      std::optional<double> room;
      bool fits = true;
      if (step.capacity > 0) {
        const Count taken = step.peak() - step.of(TensorKind::kCache);
        room = std::max(step.capacity.real() - taken.real(), 0.0);
        const double needed = std::max(times.cache_bytes(longest), 1.0);
        server.cache_room = std::max(*room / real(server.stages), needed);
        fits = *room / real(server.stages) >= needed || system.streams_excess;
      }
      const TokensServed saturated = saturate(server, requests);
      serving.services.push_back({machine.name, max_batch, step_tokens, server.replicas,
                                  server.stages, room, fits, saturated,
                                  rows_of(server, requests, options, saturated.requests_per_s)});
    }
  }
  serving.simulated_steps = times.simulated();
}

}  // namespace

TokenServing serve(StudySpec spec, const Requests& requests, const TokenServingOptions& options,
                   const OnProgress& on_progress) {
  check_token_serving(spec, requests, options);
  // It is a decode step unless it is told otherwise.
  Workload workload = spec.workload;
  if (workload.load) {
    workload.load = [load = spec.workload.load](const Machine& machine, Names varied) {
      varied.insert(varied.begin(), "phase=decode");
      return load(machine, varied);
    };
  }
  spec.workload = workload;
  const Study study(std::move(spec));
  const std::vector<Machine>& machines = study.machines();
  const SimulationOptions how{
      .engine = study.engine(),
      .jobs = static_cast<int>(ceil_div(study.jobs(), std::ssize(machines)))};
  TokenServing serving{study.engine(),
                       requests.size(),
                       requests.arrivals.seed,
                       lengths_of(requests.prompts),
                       lengths_of(requests.new_tokens),
                       options.limits};
  std::vector<TokenServing> parts(machines.size(), serving);
  run_with_progress(machines.size(), study.jobs(), on_progress, [&](std::size_t machine) {
    try {
      serve_on(machines[machine], workload, how, requests, options, parts[machine]);
    } catch (const InputError& error) {
      throw extended(error, fmt::format(" (on {})", printable(machines[machine].name)));
    }
  });

  serving.notes = study.notes();
  for (const TokenServing& part : parts) {
    std::ranges::copy(part.services, std::back_inserter(serving.services));
    serving.simulated_steps += part.simulated_steps;
    add_notes(serving.notes, part.notes);
  }
  if (!std::ranges::all_of(serving.services, &TokenServing::Service::fits)) {
    serving.notes.emplace_back(
        "where the weights, a step and the longest request's cache DO NOT FIT a chip's memory, the "
        "server runs as if they just did, and is marked and never the best");
  }
  return serving;
}

}  // namespace archsim
