#include "core/simt/code/types.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "archsim/ops/number_format.hpp"

namespace archsim::simt {
namespace {

float half_value(std::uint16_t bits) {
  static const std::vector<float> table = [] {
    std::vector<float> values(1 << 16);
    for (std::size_t at = 0; at < values.size(); ++at)
      values[at] = static_cast<float>(from_fp16_bits(at));
    return values;
  }();
  return table[bits];
}

}  // namespace

std::optional<Type> type_named(std::string_view name) {
  constexpr std::array<std::string_view, 16> kNames = {
      "pred", "u8",  "s8",   "u16", "s16", "u32",  "s32",   "u64",
      "s64",  "f16", "bf16", "f32", "f64", "tf32", "f16x2", "bf16x2"};
  const auto found = std::ranges::find_if(kNames, [&](std::string_view own) {
    return own == name ||
           (own[0] == 'u' && name.starts_with('b') && own.substr(1) == name.substr(1));
  });
  if (found == kNames.end()) return {};
  return static_cast<Type>(found - kNames.begin());
}

int bytes_in(Type type) {
  constexpr std::array kBytes = {4, 1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8, 4, 4, 4};
  return kBytes[static_cast<int>(type)];
}

std::uint64_t extended(Type type, std::uint64_t bits) {
  const int unused = 64 - 8 * bytes_in(type);
  return is_signed(type) ? static_cast<std::int64_t>(bits << unused) >> unused
                         : bits << unused >> unused;
}

double value_of(Type type, std::uint64_t bits) {
  if (type == Type::kF32 || type == Type::kTf32)
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  if (type == Type::kF64) return std::bit_cast<double>(bits);
  if (type == Type::kF16) return half_value(bits);
  if (type == Type::kBf16) return std::bit_cast<float>(static_cast<std::uint32_t>(bits << 16));
  bits = extended(type, bits);
  return is_signed(type) ? static_cast<double>(static_cast<std::int64_t>(bits))
                         : static_cast<double>(bits);
}

std::uint64_t bits_for(Type type, double value) {
  if (type == Type::kF32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (type == Type::kF64) return std::bit_cast<std::uint64_t>(value);
  if (type == Type::kTf32) return bits_for(Type::kF32, round_to(DType::kTf32, value));
  if (is_float(type)) {
    const DType format = type == Type::kF16 ? DType::kFp16 : DType::kBf16;
    return encode(format, round_to(format, value));
  }
  if (std::isnan(value)) return 0;
  const int digits = 8 * bytes_in(type) - (is_signed(type) ? 1 : 0);
  const std::uint64_t most = ~std::uint64_t{0} >> (64 - digits);
  const double end = 2 * static_cast<double>((most >> 1) + 1);
  if (value >= end) return most;
  if (!is_signed(type)) return static_cast<std::uint64_t>(std::max(value, 0.0));
  return static_cast<std::int64_t>(std::max(value, -end));
}

}  // namespace archsim::simt
