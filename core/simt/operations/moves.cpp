#include <cmath>

#include "core/simt/operations/lanewise.hpp"
#include "core/simt/operations/rounding.hpp"

namespace archsim::simt {
namespace {

using Narrow = std::uint32_t;
using Wide = std::uint64_t;
constexpr Cost kFolded = {Pipe::kFree};

// A comparison is the set of these in which it holds.
enum Relation : Narrow { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };

template <class Value>
Narrow holds(Value a, Value b, Narrow relations) {
  const auto when = [](bool is_so, Relation relation) { return is_so ? Narrow{relation} : 0; };
  const Narrow found = when(a < b, kLess) | when(a == b, kEqual) | when(a > b, kGreater);
  return ((found | when(found == 0, kUnordered)) & relations) != 0 ? 1 : 0;
}

template <class Value>
Operation comparison_of(Cost cost) {
  return lanewise<Narrow, Value, Value, Narrow>(
      [](Value a, Value b, Narrow relations) { return holds(a, b, relations); }, cost);
}

Operation comparison(const Mnemonic& name) {
  constexpr std::array<Narrow, 18> kRelations = {1,  2,  3,  4,  5,  6, 7, 8, 9,
                                                 10, 11, 12, 13, 14, 1, 3, 4, 6};
  const int relation = name.which({"lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu", "equ",
                                   "leu", "gtu", "neu", "geu", "lo", "ls", "hi", "hs"});
  std::optional<Operation> made;
  const Type type = name.type();
  if (type == Type::kU32) made = comparison_of<Narrow>({});
  if (type == Type::kS32) made = comparison_of<std::int32_t>({});
  if (type == Type::kU64) made = comparison_of<Wide>({Pipe::kInteger, 2});
  if (type == Type::kS64) made = comparison_of<std::int64_t>({Pipe::kInteger, 2});
  if (type == Type::kF32) made = comparison_of<float>({});
  if (type == Type::kF64) made = comparison_of<double>({Pipe::kDouble});
  if (!made || relation < 0) name.refuse();
  made->sources.pop_back();
  made->more = {kRelations[relation]};
  return *made;
}

enum ConversionFlag : int { kToInteger = 1, kSaturates = 2, kRectifies = 4 };

Wide converted_integer(const Instruction& conversion, Wide bits) {
  const Type to = conversion.type;
  if (conversion.rounding != Rounding::kNearest && is_float(to)) {
    // Its high and its low bits each fit a double.
    const Wide low = is_wide(conversion.from) ? bits % 4096 : 0;
    const double high = value_of(conversion.from, bits - low);
    const double nearest = high + static_cast<double>(low);
    return rounded_bits(to, {nearest, high - nearest + static_cast<double>(low)},
                        conversion.rounding);
  }
  if (to == Type::kF32 && is_wide(conversion.from)) {  // by way of a double it would round twice
    return std::bit_cast<Narrow>(is_signed(conversion.from)
                                     ? static_cast<float>(static_cast<std::int64_t>(bits))
                                     : static_cast<float>(bits));
  }
  if (is_float(to)) return bits_for(to, value_of(conversion.from, bits));
  const Wide whole = extended(conversion.from, bits);
  const bool is_negative = is_signed(conversion.from) && static_cast<std::int64_t>(whole) < 0;
  const bool fits = extended(to, whole) == whole &&
                    is_negative == (is_signed(to) && static_cast<std::int64_t>(whole) < 0);
  if (fits || (conversion.option & kSaturates) == 0) return extended(to, whole);
  return bits_for(to, is_negative ? -HUGE_VAL : HUGE_VAL);
}

Wide converted(const Instruction& conversion, Wide bits) {
  if (!is_float(conversion.from)) return converted_integer(conversion, bits);
  double value = value_of(conversion.from, bits);
  if ((conversion.option & kToInteger) != 0) value = rounded_to_integer(value, conversion.rounding);
  if ((conversion.option & kRectifies) != 0 && value < 0) value = 0;
  if ((conversion.option & kSaturates) != 0 && is_float(conversion.type))
    value = value > 0 ? std::min(value, 1.0) : 0;
  if (conversion.rounding != Rounding::kNearest && is_float(conversion.type))
    return rounded_bits(conversion.type, {value}, conversion.rounding);
  return bits_for(element_of(conversion.type), value);
}

// A pair's first source becomes its upper half.
void convert(const Instruction& instruction, Registers& registers, Mask mask) {
  for_each_lane(mask, [&](int lane) {
    Wide bits = 0;
    for (const Operand& source : instruction.sources)
      bits = bits << 16 | converted(instruction, registers.get(source, lane));
    registers.set(instruction.results[0], lane, bits);
  });
}

// Conversions with floats share the special unit. A wider integer is folded into its user.
Operation conversion(const Mnemonic& name) {
  name.allow("rn rna rz rm rp rni rzi rmi rpi ftz sat relu");
  const Type to = name.type(0);
  const Type from = name.type(1);
  if (is_pair(from) || (is_pair(to) && from != Type::kF32)) name.refuse();
  const bool is_plain = !is_float(to) && !is_float(from) && !name.has("sat");
  const auto same = [](auto value) { return value; };
  if (is_plain && is_wide(to) && from == Type::kS32)
    return lanewise<std::int64_t, std::int32_t>(same, kFolded);
  if (is_plain && is_wide(to) && from == Type::kU32) return lanewise<Wide, Narrow>(same, kFolded);
  if (is_plain && bytes_in(to) == 4 && is_wide(from)) return lanewise<Narrow, Wide>(same, kFolded);
  Instruction made{
      .step = convert, .type = to, .from = from, .cost = {is_plain ? Pipe::kFree : Pipe::kSpecial}};
  if (is_float(to) && is_float(from) && (bytes_in(to) == 2 || bytes_in(from) == 2 || is_pair(to)))
    made.cost = {Pipe::kFloat};
  made.option = (name.which({"rni", "rzi", "rmi", "rpi"}) >= 0 ? kToInteger : 0) |
                (name.has("sat") ? kSaturates : 0) | (name.has("relu") ? kRectifies : 0);
  const int direction = name.which({"rz", "rm", "rp", "rzi", "rmi", "rpi"});
  if (direction >= 0) made.rounding = static_cast<Rounding>(1 + direction % 3);
  if (direction >= 0 && is_float(to) && to != Type::kF32 && to != Type::kF64) name.refuse();
  return {made, {to}, std::vector(is_pair(to) ? 2 : 1, from)};
}

template <class Word>
Operation copy_or_choice(const Mnemonic& name) {
  name.allow("");
  Operation made = name.base == "mov"
                       ? lanewise<Word, Word>([](Word a) { return a; }, kFolded)
                       : lanewise<Word, Word, Word, Narrow>(
                             [](Word a, Word b, Narrow p) { return (p & 1) != 0 ? a : b; },
                             {Pipe::kInteger, sizeof(Word) / 4});
  std::fill_n(made.sources.begin(), name.base == "mov" ? 1 : 2, name.type());
  return made;
}

}  // namespace

std::optional<Operation> move_operation(const Mnemonic& name) {
  if (name.base == "setp") return comparison(name);
  if (name.base == "cvt") return conversion(name);
  if (name.base != "mov" && name.base != "selp") return {};
  return is_wide(name.type()) ? copy_or_choice<Wide>(name) : copy_or_choice<Narrow>(name);
}

}  // namespace archsim::simt
