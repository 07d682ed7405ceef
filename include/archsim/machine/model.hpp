#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "archsim/engine/clock.hpp"
#include "archsim/engine/full_options.hpp"
#include "archsim/engine/result.hpp"
#include "archsim/machine/chip.hpp"
#include "archsim/program/census.hpp"
#include "archsim/program/instruction_set.hpp"

namespace archsim {

struct Activity;
struct EnergyTable;
struct Hardware;
class Memory;

// An op's operand, as one machine stores it.
struct StoredOperand : OperandSpec {
  DType dtype = DType::kFp32;
  std::int64_t scales = 0;  // stored with its elements

  // Of so many elements like its own, with their share of scales.
  [[nodiscard]] std::int64_t bytes(std::int64_t count) const;
};

// One kind of machine, with its settings. Once those are set it is immutable, and threads share it.
// A model never prints; it reports what is wrong by throwing InputError.
class Model {
 public:
  Model() = default;
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  virtual ~Model() = default;

  // The name under which it was entered in the table of models, for messages.
  [[nodiscard]] const std::string& architecture() const { return architecture_; }
  void set_architecture(std::string name) { architecture_ = std::move(name); }

  virtual void declare(Settings& settings) = 0;
  // Throws if settings that are each in range do not go together.
  virtual void check_settings() const {}
  [[nodiscard]] virtual const Chip& chip() const = 0;
  [[nodiscard]] virtual const InstructionSet& instruction_set() const = 0;
  // False if its programs only say what each core is to do, and so cannot be read or executed.
  [[nodiscard]] virtual bool has_instructions() const { return true; }
  // Throws unless it has. `what` is the feature that needs them.
  void require_instructions(std::string_view what) const;
  [[nodiscard]] virtual const CounterSchema& schema() const = 0;
  [[nodiscard]] virtual double peak_macs_per_cycle(DType type) const = 0;
  // The part of the chip's DRAM, in bytes and in bandwidth, that is this machine's.
  [[nodiscard]] virtual double dram_share() const { return 1; }
  [[nodiscard]] double reachable_dram_bytes_per_cycle() const {
    return chip().dram_bytes_per_cycle() * dram_share();
  }
  // What one read or write of the level `dram` moves.
  [[nodiscard]] virtual std::int64_t dram_access_bytes() const { return 64; }

  // Whether it can skip the zeros of this op's sparse weights. If not, the op runs dense.
  [[nodiscard]] virtual bool runs_sparse(const Op& /*op*/) const { return false; }

  // Whether it follows an op's Hints.
  [[nodiscard]] virtual bool takes_hints() const { return false; }

  // The bytes in which named tensors can stay on the chip; `as_weights`, to be the B of a product.
  [[nodiscard]] virtual std::int64_t room_between_ops(bool /*as_weights*/) const { return 0; }

  // The type that an op runs in: the one it asks for if the chip has it, else the nearest.
  [[nodiscard]] DType type_for(const Op& op) const;
  [[nodiscard]] DType result_type_for(const Op& op) const;
  // `op` with all its types set, and dense unless it runs sparse. Weights are no wider than it.
  [[nodiscard]] Op typed(const Op& op) const;
  [[nodiscard]] std::vector<StoredOperand> operands_of(const Op& op) const;

  // Whether the op runs as simpler ones: the model does not know it, or graph.fuse is off.
  [[nodiscard]] bool decomposes(const Op& op) const;
  // With a table of prices, the settings may ask for several lowerings to be simulated and the best
  // kept. Throws if the model knows neither the op nor its parts.
  [[nodiscard]] Kernels lower(const Op& op, const EnergyTable* prices = nullptr) const;

  // Throws if the program is malformed, overflows this machine's storage or could never finish.
  void check(const Program& program) const;
  // The program must have passed check().
  [[nodiscard]] Result run(const Program& program, const RunOptions& options) const;
  // The same with every core, real addresses and real caches. Throws at once if it is too large.
  [[nodiscard]] Result run_full(const Program& program, const FullOptions& options) const;

  // For a program whose instructions alone do not say in what order it works: computes its values,
  // and returns true.
  virtual bool execute(const Program& /*program*/, Memory& /*memory*/) const { return false; }
  // Such a program as a loop nest, a line each; else nothing.
  [[nodiscard]] virtual Names explain(const Program& /*program*/) const { return {}; }

  // Adds to a clocked result what happens around the cores: the launch, and on some machines more.
  virtual void add_chip_cycles(const Program& program, Result& result) const;

  // For estimates of area and energy: what it is built of, and what a result made that do. Without
  // these it has no area, and only its MACs, instructions and DRAM traffic take energy.
  virtual void describe_hardware(Hardware& /*hardware*/) const {}
  virtual void describe_activity(DType /*type*/, const Result& /*result*/,
                                 Activity& /*activity*/) const {}

  // For reports, in a few words each: what overlaps with what, and where the operands start.
  [[nodiscard]] virtual std::string describe_overlap(const Program& program) const;
  [[nodiscard]] virtual std::string describe_start(const Program& program) const;

  [[nodiscard]] Result empty_result() const {
    return {schema(), instruction_set().instructions.size()};
  }

 protected:
  // In these three, `op` has all its types set. The last two are given only ops that it knows, and
  // return the programs to launch.
  [[nodiscard]] virtual bool knows(const Op& op) const = 0;
  [[nodiscard]] virtual std::vector<Program> lower_typed(const Op& op) const = 0;
  [[nodiscard]] virtual std::vector<Program> lower_best(const Op& op,
                                                        const EnergyTable& /*prices*/) const {
    return lower_typed(op);
  }
  [[nodiscard]] virtual DType default_result_type(DType type) const;
  // Throws if a well-formed program does not fit this machine.
  virtual void check_hardware(const Program& /*program*/) const {}
  // Fills in the CPI stack (less the launch), traffic, instructions and counters of a checked
  // program. If it tells options.recorder of the busiest core's cycles, runs have a replay.
  virtual void simulate(const Program& program, const RunOptions& options,
                        Result& result) const = 0;
  // The same for the full engine. Unless it is overridden, that is refused.
  virtual void simulate_full(const Program& program, const FullOptions& options,
                             Result& result) const;

 private:
  // Lowering, checking and simulating go through this, so that a subclass can translate errors.
  virtual void guard(const std::function<void()>& call) const { call(); }
  // A result with only the MACs in it.
  [[nodiscard]] Result count_macs(const Program& program, const RunOptions& options) const;

  std::string architecture_;
};

// The six causes that every model has, with what `compute` and `sync` mean on this one, then the
// model's own, and then the two of transfers.
std::vector<CounterSchema::CauseName> causes_with(std::string compute, std::string sync,
                                                  const std::vector<CounterSchema::CauseName>& own);

}  // namespace archsim
