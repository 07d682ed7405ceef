#include "archsim/values/verify.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "archsim/ops/number_format.hpp"
#include "archsim/support/error.hpp"
#include "core/values/pruning.hpp"
#include "core/values/scales.hpp"

namespace archsim {
namespace {

using Values = std::vector<double>;

// Whatever type it is stored in, the op takes it in its own.
bool is_converted(const OperandSpec& operand) {
  return operand.stored_as == StoredAs::kInput || operand.stored_as == StoredAs::kInputB;
}

// Floats from -1 to 1 with all their bits, or integers over the whole range of a narrow type. The
// standard fixes the generator's output, but not that of its distributions.
Values seeded(const Tensor& tensor, const OperandSpec& operand, DType op_type, std::uint64_t seed) {
  const DType type = is_converted(operand) || operand.is_written ? op_type : tensor.dtype;
  std::mt19937_64 bits(seed + 1);
  double range = type == DType::kFp4 ? largest_of(type) : 1;
  if (is_integer(type)) range = std::ldexp(1, std::min<int>(8, bits_of(type)) - 1);
  // What is added to is as large as a product, so that it is not lost in requantising.
  if (operand.is_written) range *= range;
  Values values(tensor.stored_elements());
  for (double& value : values) {
    value = (static_cast<double>(bits() >> 11U) * 0x1p-52 - 1) * range;
    if (is_integer(type)) value = std::floor(value);
  }
  return values;
}

// A transposed operand may be given as it is stored. If both shapes would do, it is as it is
// stored.
Values given_values(const Tensor& tensor, const Array& array) {
  const auto shape = [&](bool turned) {
    std::vector sizes = {turned ? tensor.cols : tensor.rows, turned ? tensor.rows : tensor.cols};
    if (tensor.batch > 1 || array.shape.size() == 3) sizes.insert(sizes.begin(), tensor.batch);
    return sizes;
  };
  const bool turned = tensor.order == Order::kCol;
  const bool is_vector =
      array.shape.size() == 1 && std::max(tensor.rows, tensor.cols) == tensor.stored_elements();
  if (array.shape == shape(turned) || (is_vector && array.shape[0] == tensor.stored_elements())) {
    return array.values;
  }
  if (array.shape != shape(false)) {
    throw InputError(
        fmt::format("its shape is ({}), but the trace's {} is ({})", fmt::join(array.shape, ", "),
                    tensor.name, fmt::join(shape(turned), ", ")),
        {array.name});
  }
  Values values(array.values.size());
  for (std::int64_t at = 0; at < std::ssize(values); ++at) {
    values[offset_of(tensor, at / (tensor.rows * tensor.cols), at / tensor.cols % tensor.rows,
                     at % tensor.cols)] = array.values[at];
  }
  return values;
}

template <class Visit>
void for_each_element(const Tensor& tensor, Visit visit) {
  for (std::int64_t at = 0; at < tensor.batch * tensor.rows * tensor.cols; ++at) {
    visit(at / (tensor.rows * tensor.cols), at / tensor.cols % tensor.rows, at % tensor.cols);
  }
}

double relative_error(const Values& got, const Values& wanted) {
  long double error = 0;
  long double size = 0;
  for (std::size_t at = 0; at < got.size(); ++at) {
    const long double difference = static_cast<long double>(got[at]) - wanted[at];
    error += difference * difference;
    size += static_cast<long double>(wanted[at]) * wanted[at];
  }
  return error == 0 ? 0 : static_cast<double>(std::sqrt(error / size));
}

}  // namespace

Verification::Verification(const Program& program, const GivenValues& given)
    : program_(program), operands_(program.shape.operands()), start_(program) {
  bind_operands();
  choose_inputs(given);
  program.shape.derive_inputs(unrounded_);
  choose_result_scale();
  store_inputs();
}

// Sums of integers pass even the range of fp16.
void Verification::choose_result_scale() {
  const DType type = program_.tensors[tensors_[result_of(operands_)].front()].dtype;
  if (!is_quantised(type) && (type != DType::kFp16 || !is_integer(program_.dtype))) return;
  ideal_ = program_.shape.reference(unrounded_, program_.dtype);
  Values results;
  for (std::size_t operand = 0; operand < operands_.size(); ++operand) {
    if (operands_[operand].stored_as != StoredAs::kResult) continue;
    results.insert(results.end(), ideal_[operand].values.begin(), ideal_[operand].values.end());
  }
  start_.requantise({type, requantising_scale(type, results)});
}

void Verification::store_inputs() {
  rounded_ = unrounded_;
  for (std::size_t operand = 0; operand < operands_.size(); ++operand) {
    if (!operands_[operand].is_read) continue;
    const bool converts = is_converted(operands_[operand]);
    auto value = rounded_[operand].begin();
    for (const int number : tensors_[operand]) {
      const Tensor& tensor = program_.tensors[number];
      Values& stored = start_.stored(number);
      std::copy_n(value, stored.size(), stored.begin());
      if (converts && has_scales(program_, tensor)) {
        quantise(tensor, program_.dtype, stored);
        // Units for 8-bit and 4-bit floats multiply the codes, and scale the sums.
        if (is_integer(program_.dtype) || !is_quantised(program_.dtype)) {
          std::ranges::transform(stored, stored.begin(), Rounding{program_.dtype});
        }
        value = std::ranges::copy(stored, value).out;
      } else {
        std::ranges::transform(stored, stored.begin(), start_.rounding(number));
        value = std::ranges::transform(stored, value,
                                       Rounding{converts ? program_.dtype : DType::kFp64})
                    .out;
      }
    }
  }
}

void Verification::bind_operands() {
  std::array<int, kRoleCount> next{};
  for (const OperandSpec& operand : operands_) {
    std::vector<int>& tensors = tensors_.emplace_back();
    int& number = next[static_cast<int>(operand.role)];
    std::int64_t elements = 0;
    for (; elements < operand.elements && number < std::ssize(program_.tensors); ++number) {
      const Tensor& tensor = program_.tensors[number];
      if (tensor.role != operand.role || tensor.home == Home::kScratch) continue;
      tensors.push_back(number);
      elements += tensor.stored_elements();
    }
    if (elements == operand.elements && (!operand.is_written || tensors.size() <= 1)) continue;
    fail(
        "to have values, this program needs the tensors that 'archsim lower' gives it; the next of "
        "role {} must hold the {} elements of {}",
        role_names()[static_cast<int>(operand.role)], operand.elements, operand.key);
  }
}

void Verification::choose_inputs(const GivenValues& given) {
  const bool any_given = given.a || given.b;
  const auto is_view = [](const Tensor& tensor) { return tensor.im2col.has_value(); };
  if (any_given &&
      (!program_.shape.traits().has_epilogue || std::ranges::any_of(program_.tensors, is_view))) {
    fail("--a and --b give the operands of a gemm, and this op's kind is {}",
         program_.shape.name());
  }
  for (std::size_t operand = 0; operand < operands_.size(); ++operand) {
    Values& all = unrounded_.emplace_back();
    if (!operands_[operand].is_read) continue;
    for (const int number : tensors_[operand]) {
      const Tensor& tensor = program_.tensors[number];
      const std::optional<Array>& array = tensor.role == Role::kA ? given.a : given.b;
      Values values;
      if (operands_[operand].is_written && any_given) {
        values.resize(tensor.stored_elements());
      } else {
        values = array ? given_values(tensor, *array)
                       : seeded(tensor, operands_[operand], program_.dtype,
                                (std::uint64_t{given.seed} << 32U) + number);
      }
      if (prune(tensor, values) && array) {
        throw InputError(fmt::format("it is not {0}:{1} sparse: of every {1} weights along k, at "
                                     "most {0} may be other than zero",
                                     tensor.sparsity.kept, tensor.sparsity.group),
                         {array->name});
      }
      all.insert(all.end(), values.begin(), values.end());
    }
  }
}

VerificationResult Verification::compare(const Memory& result) {
  if (expected_.empty()) {
    if (ideal_.empty()) ideal_ = program_.shape.reference(unrounded_, program_.dtype);
    expected_ =
        rounded_ == unrounded_ ? ideal_ : program_.shape.reference(rounded_, program_.dtype);
  }
  VerificationResult verified;
  for (int operand = 0; operand < std::ssize(operands_); ++operand) {
    if (operands_[operand].is_written && operands_[operand].elements > 0)
      compare(operand, result, verified);
  }
  return verified;
}

void Verification::compare(int operand, const Memory& result, VerificationResult& verified) const {
  const int tensor = tensors_[operand].front();
  const Tensor& output = program_.tensors[tensor];
  const Reference& expected = expected_[operand];
  const Values& got = result.stored(tensor);
  const Rounding stored = result.rounding(tensor);
  const DType working = float_accumulator_of(program_.dtype);
  const bool exact_sums = is_integer(program_.dtype) && program_.shape.traits().has_epilogue;
  const double precision = exact_sums ? 0 : 4 * half_ulp(working, 1);
  const Dimensions sizes = program_.shape.dimensions();
  const double underflow = exact_sums ? 0 : real(sizes.n + sizes.k) * half_ulp(working, 0);

  std::int64_t wrong = 0;
  std::string example;
  for_each_element(output, [&](std::int64_t matrix, std::int64_t row, std::int64_t col) {
    const std::int64_t at = offset_of(output, matrix, row, col);
    const double wanted =
        exact_sums ? multiply_add(DType::kInt32, 0, 0, expected.values[at]) : expected.values[at];
    const double slack = precision * expected.magnitudes[at] + expected.slack[at] + underflow +
                         result.lost_in_adds(tensor, at);
    const bool is_right = got[at] == stored(wanted) ||
                          (std::isnan(got[at]) && std::isnan(wanted)) ||
                          (got[at] >= stored(wanted - slack) && got[at] <= stored(wanted + slack));
    if (is_right || wrong++ > 0) return;
    example =
        fmt::format("{}[{}{},{}] is {}, not {:.6g}", output.name,
                    output.batch > 1 ? fmt::format("{},", matrix) : "", row, col,
                    std::isnan(got[at]) ? "undefined" : fmt::format("{:.6g}", got[at]), wanted);
  });
  VerificationResult own{{}, relative_error(got, ideal_[operand].values)};
  if (wrong > 0)
    own.fault.problem = fmt::format("{} of {} results are wrong; {}", wrong, got.size(), example);
  verified.add(own);
}

Array Verification::output(const Memory& result) const {
  const int number = tensors_[result_of(operands_)].front();
  const Tensor& tensor = program_.tensors[number];
  const auto [type, scale] = result.rounding(number);
  Array array{tensor.name,
              tensor.outer_axes(),
              {},
              scale == std::floor(scale) ? accumulator_of(type) : DType::kFp32};
  array.shape.insert(array.shape.end(), {tensor.rows, tensor.cols});
  for_each_element(tensor, [&](std::int64_t matrix, std::int64_t row, std::int64_t col) {
    array.values.push_back(result.read(number, matrix, row, col));
  });
  return array;
}

void VerificationResult::add(const VerificationResult& other) {
  if (ok()) fault = other.fault;
  if (std::isnan(other.rel_error) || other.rel_error > rel_error) rel_error = other.rel_error;
}

}  // namespace archsim
