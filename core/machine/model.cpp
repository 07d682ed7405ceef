#include "archsim/machine/model.hpp"

#include <algorithm>
#include <cmath>

#include "archsim/machine/decomposition.hpp"
#include "archsim/program/fusion.hpp"
#include "archsim/program/shape_check.hpp"
#include "archsim/support/error.hpp"

namespace archsim {
namespace {

// The reader sees to this in a file. A lowering that failed it would print what cannot be read.
void check_attributes(const Program& program, const InstructionSet& set) {
  for (const Buffer& buffer : program.buffers) {
    for (const auto& [key, value] : buffer.attributes) {
      const auto spec = std::ranges::find(set.buffer_attributes, key, &OptionSpec::key);
      if (spec == set.buffer_attributes.end()) {
        fail("buffer {} has {}, a key that its model has not declared", buffer.name, quote(key));
      }
      if (value < spec->least || value > spec->most) {
        fail("buffer {} has {}={}, outside its range of {} to {}", buffer.name, key, value,
             spec->least, spec->most);
      }
    }
  }
}

}  // namespace

std::int64_t StoredOperand::bytes(std::int64_t count) const {
  if (scales == 0) return bytes_of(count, dtype);
  return bytes_of(count, dtype) +
         bytes_of(std::llround(real(count) / real(elements) * real(scales)), kScaleType);
}

void Model::require_instructions(std::string_view what) const {
  if (has_instructions()) return;
  fail("{} needs a model that has instructions, and {} has only timing", what, architecture_);
}

DType Model::type_for(const Op& op) const {
  return nearest_type(op.dtype.value_or(chip().types.front()), chip().types);
}

DType Model::default_result_type(DType type) const {
  return is_integer(type) ? DType::kInt32 : type;
}

DType Model::result_type_for(const Op& op) const {
  const DType type = type_for(op);
  return op.out_dtype.value_or(op.shape.traits().has_epilogue ? default_result_type(type) : type);
}

Op Model::typed(const Op& op) const {
  Op settled = op;
  settled.dtype = type_for(op);
  settled.out_dtype = result_type_for(op);
  // Any machine can store any type. But weights gain nothing from more bits than it multiplies, and
  // a cache whose type is just the op's own goes with that.
  if (!op.b_dtype ||
      (op.shape.traits().has_epilogue ? bits_of(*op.b_dtype) > bits_of(*settled.dtype)
                                      : op.b_dtype == op.dtype)) {
    settled.b_dtype = settled.dtype;
  }
  if (!runs_sparse(op)) settled.sparsity = {};
  return settled;
}

std::vector<StoredOperand> Model::operands_of(const Op& op) const {
  const Op settled = typed(op);
  std::vector<StoredOperand> operands;
  for (const OperandSpec& operand : op.shape.operands(decomposes(settled))) {
    StoredOperand& stored = operands.emplace_back(StoredOperand{operand, settled.type_of(operand)});
    if (op.b_group == 0 || operand.stored_as != StoredAs::kInputB) continue;
    const std::int64_t depth = op.shape.dimensions().k;
    stored.scales = operand.elements / depth * scales_in(depth, op.b_group);
  }
  return operands;
}

bool Model::decomposes(const Op& op) const {
  return (op.shape.traits().is_fusion && !chip().fuses) || !knows(typed(op));
}

Kernels Model::lower(const Op& op, const EnergyTable* prices) const {
  Kernels kernels{op.shape, {}};
  if (!runs_in_parts(*this, op)) {
    guard([&] {
      kernels.programs =
          prices != nullptr ? lower_best(typed(op), *prices) : lower_typed(typed(op));
    });
    if (kernels.programs.empty()) {
      fail("model {}: it lowered this {} to no program", architecture_, op.shape.name());
    }
    return kernels;
  }
  for (const Op& part : decompose(*this, op).parts) {
    std::ranges::move(lower(part, prices).programs, std::back_inserter(kernels.programs));
  }
  return kernels;
}

void Model::check(const Program& program) const {
  if (std::ranges::find(chip().types, program.dtype) == chip().types.end()) {
    fail("this program computes in {}, which the machine lacks; lower the op again for it",
         name_of(program.dtype));
  }
  check_shapes(program, instruction_set());
  check_attributes(program, instruction_set());
  guard([&] { check_hardware(program); });
}

Result Model::count_macs(const Program& program, const RunOptions& options) const {
  Result result = empty_result();
  const auto count = [&](int, const Instruction& instruction, const Scope& scope, Count times) {
    if (instruction_set().instructions[instruction.opcode].form != Form::kProduct) return;
    result.macs += times * scope.elements(instruction.operands[0]) *
                   product_depth(program, instruction, scope);
  };
  take_census(program.code, options.skip, {}, with_pulse(options, count));
  result.cycles_at_peak = result.macs.real() / peak_macs_per_cycle(program.dtype);
  return result;
}

void Model::add_chip_cycles(const Program& program, Result& result) const {
  if (!is_fused(program)) result.stack.by_cause[kLaunch] += chip().launch_cycles();
}

Result Model::run(const Program& program, const RunOptions& options) const {
  Result result = count_macs(program, options);
  if (const Program timed = without_handover(program, instruction_set()); !timed.code.empty())
    guard([&] { simulate(timed, options, result); });
  add_chip_cycles(program, result);
  return result;
}

Result Model::run_full(const Program& program, const FullOptions& options) const {
  Result result = count_macs(program, {});
  if (const Program timed = without_handover(program, instruction_set()); !timed.code.empty())
    guard([&] { simulate_full(timed, options, result); });
  add_chip_cycles(program, result);
  return result;
}

void Model::simulate_full(const Program& /*program*/, const FullOptions& /*options*/,
                          Result& /*result*/) const {
  fail("the {} model has no full engine; use --engine fast or step", architecture_);
}

std::string Model::describe_overlap(const Program& /*program*/) const {
  return "tiles and overlap within a core are the model's own";
}

std::string Model::describe_start(const Program& program) const {
  if (chip().ideal) return "in an ideal memory, which is never waited for";
  Names kept;
  for (const Tensor& tensor : program.tensors) {
    if (tensor.home == Home::kCache) kept.push_back(tensor.name);
  }
  return (kept.empty() ? "" : join(kept, ", ") + " kept in the last-level cache; others ") +
         (chip().warm ? "in the last-level cache if they fit, else in DRAM"
                      : "in DRAM, caches cold");
}

std::vector<CounterSchema::CauseName> causes_with(
    std::string compute, std::string sync, const std::vector<CounterSchema::CauseName>& own) {
  std::vector<CounterSchema::CauseName> causes = {
      {"launch", "go to starting the op: there is too little work to pay for it"},
      {"compute", std::move(compute)},
      {"memory", "wait for data from memory"},
      {"dependency", "wait for the result of an earlier instruction"},
      {"sync", std::move(sync)},
      {"throttle", "are lost as the power limit lowers the clock"},
  };
  causes.insert(causes.end(), own.begin(), own.end());
  causes.push_back({"host_link", "wait for copies to or from the host"});
  causes.push_back({"interconnect", "wait for other chips' data"});
  return causes;
}

}  // namespace archsim
