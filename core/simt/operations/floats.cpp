#include <cmath>
#include <map>

#include "core/simt/operations/lanewise.hpp"
#include "core/simt/operations/rounding.hpp"

namespace archsim::simt {
namespace {

// A host's own fused multiply-add gives the same bits as the library's, many times as fast.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && \
    !defined(__SANITIZE_ADDRESS__)
#define ARCHSIM_WITH_HOST_FMA [[gnu::target_clones("fma", "default")]]
#else
#define ARCHSIM_WITH_HOST_FMA
#endif

ARCHSIM_WITH_HOST_FMA void fma_of_floats(const Instruction& instruction, Registers& registers,
                                         Mask mask) {
  const auto fma = [](float a, float b, float c) { return __builtin_fmaf(a, b, c); };
  apply_to_lanes<decltype(fma), float, float, float, float>(instruction, registers, mask,
                                                            std::make_index_sequence<3>{});
}

ARCHSIM_WITH_HOST_FMA void fma_of_doubles(const Instruction& instruction, Registers& registers,
                                          Mask mask) {
  const auto fma = [](double a, double b, double c) { return __builtin_fma(a, b, c); };
  apply_to_lanes<decltype(fma), double, double, double, double>(instruction, registers, mask,
                                                                std::make_index_sequence<3>{});
}

// Works in doubles, and rounds once to the instruction's type.
void apply_real_function(const Instruction& instruction, Registers& registers, Mask mask) {
  const Type type = element_of(instruction.type);
  for_each_lane(mask, [&](int lane) {
    std::uint64_t bits = 0;
    for (int shift = 0; shift <= (is_pair(instruction.type) ? 16 : 0); shift += 16) {
      std::array<double, 3> in{};
      for (std::size_t at = 0; at < instruction.sources.size(); ++at)
        in[at] = value_of(type, registers.get(instruction.sources[at], lane) >> shift);
      bits |= bits_for(type, instruction.real_function(in[0], in[1], in[2])) << shift;
    }
    registers.set(instruction.results[0], lane, bits);
  });
}

struct RealFunction {
  int sources;
  // The machine instructions for a float and for a double: about those of CUDA's own library.
  int float_slots;
  int double_slots;
  double (*compute)(double, double, double);
};

// After PTX's own come those that archsim's headers use in place of CUDA's library.
const std::map<std::string_view, RealFunction>& real_functions() {
#define ARCHSIM_REAL(value)                                                                       \
  []([[maybe_unused]] double a, [[maybe_unused]] double b, [[maybe_unused]] double c) -> double { \
    return value;                                                                                 \
  }
  static const std::map<std::string_view, RealFunction> table = {
      {"add", {2, 1, 1, ARCHSIM_REAL(a + b)}},
      {"sub", {2, 1, 1, ARCHSIM_REAL(a - b)}},
      {"mul", {2, 1, 1, ARCHSIM_REAL(a * b)}},
      {"fma", {3, 1, 1, ARCHSIM_REAL(std::fma(a, b, c))}},
      {"mad", {3, 1, 1, ARCHSIM_REAL(std::fma(a, b, c))}},
      {"min", {2, 1, 1, ARCHSIM_REAL(std::fmin(a, b))}},
      {"max", {2, 1, 1, ARCHSIM_REAL(std::fmax(a, b))}},
      {"abs", {1, 0, 0, ARCHSIM_REAL(std::fabs(a))}},
      {"neg", {1, 0, 0, ARCHSIM_REAL(-a)}},
      {"saturate", {1, 0, 0, ARCHSIM_REAL(a > 0 ? std::min(a, 1.0) : 0)}},
      {"copysign", {2, 1, 1, ARCHSIM_REAL(std::copysign(b, a))}},
      {"div", {2, 8, 10, ARCHSIM_REAL(a / b)}},
      {"rcp", {1, 6, 8, ARCHSIM_REAL(1 / a)}},
      {"sqrt", {1, 7, 10, ARCHSIM_REAL(std::sqrt(a))}},
      {"rsqrt", {1, 2, 8, ARCHSIM_REAL(1 / std::sqrt(a))}},
      {"ex2", {1, 3, 20, ARCHSIM_REAL(std::exp2(a))}},
      {"lg2", {1, 24, 40, ARCHSIM_REAL(std::log2(a))}},
      {"sin", {1, 22, 30, ARCHSIM_REAL(std::sin(a))}},
      {"cos", {1, 22, 30, ARCHSIM_REAL(std::cos(a))}},
      {"tanh", {1, 14, 36, ARCHSIM_REAL(std::tanh(a))}},
      {"exp", {1, 8, 20, ARCHSIM_REAL(std::exp(a))}},
      {"exp10", {1, 9, 22, ARCHSIM_REAL(std::pow(10, a))}},
      {"expm1", {1, 20, 28, ARCHSIM_REAL(std::expm1(a))}},
      {"log", {1, 22, 36, ARCHSIM_REAL(std::log(a))}},
      {"log10", {1, 24, 40, ARCHSIM_REAL(std::log10(a))}},
      {"log1p", {1, 24, 44, ARCHSIM_REAL(std::log1p(a))}},
      {"pow", {2, 56, 110, ARCHSIM_REAL(std::pow(a, b))}},
      {"cbrt", {1, 14, 24, ARCHSIM_REAL(std::cbrt(a))}},
      {"hypot", {2, 20, 30, ARCHSIM_REAL(std::hypot(a, b))}},
      {"tan", {1, 26, 44, ARCHSIM_REAL(std::tan(a))}},
      {"asin", {1, 22, 36, ARCHSIM_REAL(std::asin(a))}},
      {"acos", {1, 24, 36, ARCHSIM_REAL(std::acos(a))}},
      {"atan", {1, 20, 36, ARCHSIM_REAL(std::atan(a))}},
      {"atan2", {2, 36, 52, ARCHSIM_REAL(std::atan2(a, b))}},
      {"sinh", {1, 20, 36, ARCHSIM_REAL(std::sinh(a))}},
      {"cosh", {1, 12, 28, ARCHSIM_REAL(std::cosh(a))}},
      {"asinh", {1, 36, 64, ARCHSIM_REAL(std::asinh(a))}},
      {"acosh", {1, 36, 64, ARCHSIM_REAL(std::acosh(a))}},
      {"atanh", {1, 28, 52, ARCHSIM_REAL(std::atanh(a))}},
      {"erf", {1, 22, 52, ARCHSIM_REAL(std::erf(a))}},
      {"erfc", {1, 40, 64, ARCHSIM_REAL(std::erfc(a))}},
      {"tgamma", {1, 48, 90, ARCHSIM_REAL(std::tgamma(a))}},
      {"fmod", {2, 30, 40, ARCHSIM_REAL(std::fmod(a, b))}},
      {"remainder", {2, 36, 48, ARCHSIM_REAL(std::remainder(a, b))}},
  };
#undef ARCHSIM_REAL
  return table;
}

template <class Real>
Step quick_step(const std::string& base) {
  if (base == "add") return lanewise<Real, Real, Real>(std::plus{}).instruction.step;
  if (base == "sub") return lanewise<Real, Real, Real>(std::minus{}).instruction.step;
  if (base == "mul") return lanewise<Real, Real, Real>(std::multiplies{}).instruction.step;
  if (base == "neg") return lanewise<Real, Real>(std::negate{}).instruction.step;
  if (base == "fma" || base == "mad") return sizeof(Real) == 4 ? fma_of_floats : fma_of_doubles;
  return apply_real_function;
}

// An approximation is one instruction of the special unit, after any scaling of its argument.
Cost real_cost(const Mnemonic& name, const RealFunction& function) {
  const bool is_double = name.type() == Type::kF64;
  const int slots = is_double ? function.double_slots : function.float_slots;
  if (slots == 0) return {Pipe::kFree};
  if (name.has("approx") || name.has("full"))
    return {Pipe::kSpecial, is_among(name.base, "ex2 lg2 rcp rsqrt sqrt tanh") ? 1 : 2};
  const int macs = function.sources == 3 ? 1 + static_cast<int>(is_pair(name.type())) : 0;
  if (is_double) return {Pipe::kDouble, slots, macs};
  return {slots > 1 ? Pipe::kSpecial : Pipe::kFloat, slots, macs};
}

}  // namespace

std::optional<Operation> float_operation(const Mnemonic& name) {
  const Type type = name.type();
  const auto found = real_functions().find(name.base);
  if (!is_float(type) || found == real_functions().end()) return {};
  name.allow("rn rz rm rp ftz approx full");
  const RealFunction& function = found->second;
  Instruction made{.step = apply_real_function,
                   .type = type,
                   .real_function = function.compute,
                   .cost = real_cost(name, function)};
  if (type == Type::kF32) made.step = quick_step<float>(name.base);
  if (type == Type::kF64) made.step = quick_step<double>(name.base);
  made.rounding = static_cast<Rounding>(name.which({"rz", "rm", "rp"}) + 1);
  if (made.rounding != Rounding::kNearest) {
    made.step = directed_step(name.base);
    if (made.step == nullptr || (type != Type::kF32 && type != Type::kF64)) name.refuse();
  }
  return Operation{made, {type}, std::vector(function.sources, type)};
}

}  // namespace archsim::simt
