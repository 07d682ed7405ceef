#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "archsim/graph/trace.hpp"
#include "archsim/runner/assumptions.hpp"
#include "archsim/runner/machine.hpp"
#include "archsim/support/watched_count.hpp"
#include "archsim/values/verify.hpp"

namespace archsim {

enum class Engine : std::uint8_t { kFast, kStep, kFull, kRtl };
const Names& engine_names();

// For another thread to watch.
struct Progress {
  WatchedCount ops_total;  // distinct ones
  WatchedCount ops_done;
  WatchedCount cycles_clocked;
};

struct KnownOutcomes;

namespace simt {
class DeviceMemory;
struct Profile;
}  // namespace simt

struct SimulationOptions {
  Engine engine = Engine::kFast;
  int jobs = 1;
  Progress* progress = nullptr;
  bool verify = false;
  GivenValues given = {};
  bool keep_output = false;
  // The rtl engine, which lives outside core.
  std::function<Result(const Program&, Memory&)> run_rtl = {};
  // With the full engine: told every DRAM request of the whole trace, in order.
  DramSink dram_sink = {};
  // Shared by simulations on one machine, one at a time, so that an op in several is run once.
  KnownOutcomes* known = nullptr;
  // For CUDA kernels: run every block and keep the arrays; and record the first cycles of a few.
  bool keep_arrays = false;
  bool films = false;
};

// One run of an op. Identical ops share it.
struct Outcome {
  OpShape shape;  // none for a transfer
  DType dtype;
  Dimensions dimensions;
  Assumptions assumptions;
  Result result;
  std::optional<VerificationResult> verified = {};
  std::optional<Array> output = {};
  Placement placement = {};
  std::shared_ptr<const simt::Profile> profile = {};  // of a CUDA kernel
};

struct SystemResult;

// What the steps of a generation made, on one replica.
struct Generated {
  Count tokens;
  Count first_step_cycles;
  Count later_steps;
};

// Time is that of one chip, as all do the same. Work, traffic and energy are those of them all.
struct Simulation {
  struct Entry {
    const TraceOp* op;
    std::shared_ptr<const Outcome> once;
    // A transfer's repeats hide differently, so this takes the place of `once->result`.
    std::shared_ptr<const Result> whole = {};

    // Over all its repeats.
    [[nodiscard]] Result result() const;
    [[nodiscard]] Count cycles() const {
      return whole ? whole->cycles() : once->result.cycles() * op->count;
    }
    // Null unless it is a copy or a collective, which has no type, shape or program.
    [[nodiscard]] const Transfer* transfer() const { return std::get_if<Transfer>(&op->work); }
    [[nodiscard]] std::string_view kind_name() const;
  };

  const Machine* machine;
  Engine engine;
  std::vector<Entry> entries;
  Result total;
  // The first fault and the largest error of any op.
  std::optional<VerificationResult> verified = {};
  std::int64_t chips = 1;
  std::int64_t replicas = 1;  // copies of the workload that run side by side
  std::shared_ptr<const SystemResult> system = {};
  std::shared_ptr<const Machine> ran_on = {};  // what machine_for_ops gives
  // For reports: each NAME=VALUE that the workload was given, such as batch=8, in order of name.
  Names variables = {};
  // For a trace with steps. An entry then sums an op over the steps, and has the last one's sizes.
  std::optional<Generated> generated = {};
  std::shared_ptr<const simt::DeviceMemory> arrays =
      {};  // after the last kernel, if they were kept

  [[nodiscard]] double seconds(Count cycles) const {
    return cycles.real() / (machine->model->chip().clock_mhz * 1e6);
  }
  [[nodiscard]] double seconds(const Result& result) const { return seconds(result.cycles()); }
};

// The machine on which each of the trace's ops runs: `machine` itself, which must outlive the
// result, or a cold copy for a warm network, whose placements say what starts on the chip.
std::shared_ptr<const Machine> machine_for_ops(const Machine& machine, const Trace& trace);

// The op's checked programs. An error carries the trace's file and line.
Kernels kernels_of(const Machine& machine, const Trace& trace, const TraceOp& op);

// The trace's own notes, and one for each type or sparsity that it asks for and the machine lacks.
Names notes_on(const Machine& machine, const Trace& trace);

// The result refers to `machine` and `trace`. It does not depend on the number of jobs, and neither
// does the error, which is that of the earliest op that has one.
Simulation simulate(const Machine& machine, const Trace& trace, const SimulationOptions& options);

}  // namespace archsim
