#include "core/simt/operations/rounding.hpp"

#include <cmath>
#include <map>

#include "core/simt/operations/lanewise.hpp"

namespace archsim::simt {
namespace {

// An infinity from finite operands is an overflow: the true value is nearer to zero.
Unrounded with_rest(double nearest, double rest, bool from_finite) {
  if (std::isfinite(nearest)) return {nearest, std::isfinite(rest) ? rest : 0};
  return {nearest, from_finite && std::isinf(nearest) ? -nearest : 0};
}

// Knuth's two-sum.
Unrounded exact_sum(double a, double b) {
  const double sum = a + b;
  const double from_b = sum - a;
  return with_rest(sum, (a - (sum - from_b)) + (b - from_b), std::isfinite(a) && std::isfinite(b));
}

Unrounded exact_product(double a, double b) {
  const double product = a * b;
  if (product == 0 && a != 0 && b != 0) return {product, std::copysign(1, product)};
  return with_rest(product, std::fma(a, b, -product), std::isfinite(a) && std::isfinite(b));
}

Unrounded exact_quotient(double a, double b) {
  const double quotient = a / b;
  return with_rest(quotient, std::fma(-quotient, b, a) * std::copysign(1, b),
                   std::isfinite(a) && b != 0);
}

// The rest is Boldo and Muller's.
Unrounded exact_fma(double a, double b, double c) {
  const double nearest = std::fma(a, b, c);
  const Unrounded product = exact_product(a, b);
  const Unrounded low = exact_sum(c, product.rest);
  const Unrounded high = exact_sum(product.nearest, low.nearest);
  return with_rest(nearest, (high.nearest - nearest) + high.rest + low.rest,
                   std::isfinite(a) && std::isfinite(b) && std::isfinite(c));
}

template <class Real>
Real directed(Unrounded value, Rounding rounding) {
  const auto nearest = static_cast<Real>(value.nearest);
  const double rest = nearest == value.nearest ? value.rest : value.nearest - nearest;
  const bool is_up = rounding == Rounding::kUp || (rounding == Rounding::kToZero && nearest < 0);
  const bool is_down =
      rounding == Rounding::kDown || (rounding == Rounding::kToZero && nearest > 0);
  constexpr Real kInfinity = std::numeric_limits<Real>::infinity();
  if (rest > 0 && is_up) return std::nextafter(nearest, kInfinity);
  return rest < 0 && is_down ? std::nextafter(nearest, -kInfinity) : nearest;
}

template <auto kCompute>
void apply_directed(const Instruction& instruction, Registers& registers, Mask mask) {
  for_each_lane(mask, [&](int lane) {
    std::array<double, 3> in{};
    for (std::size_t at = 0; at < instruction.sources.size(); ++at)
      in[at] = value_of(instruction.type, registers.get(instruction.sources[at], lane));
    registers.set(instruction.results[0], lane,
                  rounded_bits(instruction.type, kCompute(in), instruction.rounding));
  });
}

using Sources = const std::array<double, 3>&;
Unrounded directed_add(Sources in) { return exact_sum(in[0], in[1]); }
Unrounded directed_sub(Sources in) { return exact_sum(in[0], -in[1]); }
Unrounded directed_mul(Sources in) { return exact_product(in[0], in[1]); }
Unrounded directed_fma(Sources in) { return exact_fma(in[0], in[1], in[2]); }
Unrounded directed_div(Sources in) { return exact_quotient(in[0], in[1]); }
Unrounded directed_rcp(Sources in) { return exact_quotient(1, in[0]); }
Unrounded directed_sqrt(Sources in) {
  const double root = std::sqrt(in[0]);
  return with_rest(root, std::fma(-root, root, in[0]), false);
}

}  // namespace

std::uint64_t rounded_bits(Type type, Unrounded value, Rounding rounding) {
  return type == Type::kF32 ? std::bit_cast<std::uint32_t>(directed<float>(value, rounding))
                            : std::bit_cast<std::uint64_t>(directed<double>(value, rounding));
}

double rounded_to_integer(double value, Rounding rounding) {
  if (rounding == Rounding::kToZero) return std::trunc(value);
  if (rounding == Rounding::kDown) return std::floor(value);
  return rounding == Rounding::kUp ? std::ceil(value) : std::nearbyint(value);
}

Step directed_step(std::string_view base) {
  static const std::map<std::string_view, Step> steps = {
      {"add", apply_directed<directed_add>}, {"sub", apply_directed<directed_sub>},
      {"mul", apply_directed<directed_mul>}, {"fma", apply_directed<directed_fma>},
      {"mad", apply_directed<directed_fma>}, {"div", apply_directed<directed_div>},
      {"rcp", apply_directed<directed_rcp>}, {"sqrt", apply_directed<directed_sqrt>}};
  const auto found = steps.find(base);
  return found == steps.end() ? nullptr : found->second;
}

}  // namespace archsim::simt
