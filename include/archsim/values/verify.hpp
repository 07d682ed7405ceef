#pragma once

#include <optional>
#include <vector>

#include "archsim/values/executor.hpp"

namespace archsim {

// A user's array, in C order.
struct Array {
  std::string name;  // for error messages
  std::vector<std::int64_t> shape;
  std::vector<double> values;
  DType dtype = DType::kFp64;  // of one that is to be written
};

// The operands of a GEMM. One that is left out is seeded.
struct GivenValues {
  std::optional<Array> a;
  std::optional<Array> b;
  std::uint32_t seed = 0;  // another gives other values
};

struct VerificationResult {
  Fault fault;           // empty if the result is right
  double rel_error = 0;  // Frobenius norm, against the fp64 result for the unrounded inputs

  [[nodiscard]] bool ok() const { return fault.problem.empty(); }
  // Keeps the first fault, and the largest error.
  void add(const VerificationResult& other);
};

// The inputs of a program and of those that continue it, and the check of what they compute.
class Verification {
 public:
  // Throws if the program describes no op, is too large, or does not match the given arrays.
  Verification(const Program& program, const GivenValues& given);

  // The inputs, rounded to their tensors' types, and nothing else.
  [[nodiscard]] const Memory& start() const { return start_; }

  // A result is right if every element is as near the plain reference, for the rounded inputs, as
  // the accumulator's and the result's precision explain. For integers that is exact.
  VerificationResult compare(const Memory& result);

  // As [m, n], or [batch, m, n], in int32, fp32 or fp64. Requantised codes are times their scale.
  [[nodiscard]] Array output(const Memory& result) const;

 private:
  void bind_operands();
  void choose_inputs(const GivenValues& given);
  void choose_result_scale();
  void store_inputs();
  // Adds to `verified` the faults of one output.
  void compare(int operand, const Memory& result, VerificationResult& verified) const;

  const Program& program_;
  OperandSpecs operands_;
  std::vector<std::vector<int>> tensors_;  // by operand: those that hold it, one after another
  Memory start_;
  OperandValues unrounded_;
  OperandValues rounded_;
  std::vector<Reference> expected_;  // worked out when first needed
  std::vector<Reference> ideal_;     // the same for the unrounded inputs
};

}  // namespace archsim
