#include "core/simt/timing/pipes.hpp"

#include "archsim/support/math.hpp"

namespace archsim::gpu {
namespace {

using simt::Pipe;

DType tensor_type(const simt::Instruction& product) {
  if (product.from == simt::Type::kF16) return DType::kFp16;
  if (product.from == simt::Type::kBf16) return DType::kBf16;
  return is_float(product.from) ? DType::kTf32 : DType::kInt8;
}

Timed::Piece piece_on(const Config& config, Pipe pipe, const simt::Instruction& own) {
  const auto use = [&](Unit unit, std::int64_t work, std::int64_t sm_rate, Time latency) {
    const Time interval = ceil_div(work * config.schedulers, sm_rate);
    return Timed::Piece{unit, interval, std::max(interval, latency)};
  };
  switch (pipe) {
    case Pipe::kInteger:
      return use(kIntegerUnit, kLanes, config.integer_lanes, config.fma_latency);
    case Pipe::kFloat:
      return use(kFmaUnit, kLanes, config.fma_lanes, config.fma_latency);
    case Pipe::kDouble:
      return use(kFp64Unit, kLanes, config.fp64_lanes, 2 * config.fma_latency);
    case Pipe::kSpecial:
      return use(kSpecialUnit, kLanes, config.special_lanes, config.special_latency);
    case Pipe::kTensor: {
      const std::int64_t rate = config.tensor_macs[static_cast<int>(tensor_type(own))];
      if (rate == 0) fail("this GPU has no tensor cores for {}", name_of(tensor_type(own)));
      return use(kTensorUnit, own.cost.macs * kLanes / own.cost.slots, rate, config.tensor_latency);
    }
    case Pipe::kShuffle:
      return {kSharedUnit, ceil_div(kLanes, config.load_store_lanes), config.shared_latency};
    case Pipe::kMemory:
      return {own.space == simt::Space::kGlobal || own.space == simt::Space::kGeneric
                  ? kGlobalUnit
                  : kSharedUnit};
    default:
      return {};
  }
}

}  // namespace

void check_units(const Config& config, const simt::Code& code) {
  for (const simt::Instruction& own : code.instructions) {
    if (own.cost.pipe == Pipe::kTensor)
      at_place(code.lines[own.line], [&] { piece_on(config, Pipe::kTensor, own); });
  }
}

std::vector<Timed> timed_on(const Config& config, const simt::Code& code) {
  std::vector<Timed> all;
  int slots = 0;
  for (const simt::Instruction& own : code.instructions) {
    const Pipe pipe = own.cost.pipe;
    Timed& timed = all.emplace_back(Timed{own.kind, own.slots()});
    slots += timed.slots;
    timed.code_line = slots / (kCodeLineBytes / kInstructionBytes);
    timed.first = at_place(code.lines[own.line], [&] { return piece_on(config, pipe, own); });
    timed.rest = pipe == Pipe::kSpecial ? piece_on(config, Pipe::kFloat, own) : timed.first;
    // About half the steps of a library's routine need the one before.
    if (timed.slots > 2 && pipe != Pipe::kTensor) timed.gap = ceil_div(timed.rest.latency, 2);
    const auto place = [&](const simt::Operand& operand) {
      return operand.number + (operand.is_wide ? code.narrow_registers : 0);
    };
    for (const simt::Operand& source : own.sources) {
      if (source.is_register) timed.reads.push_back(place(source));
    }
    if (own.is_guarded()) timed.reads.push_back(place(own.guard));
    for (const simt::Operand& result : own.results) timed.writes.push_back(place(result));
  }
  return all;
}

DType type_of(const simt::Code& code) {
  DType type = DType::kFp32;
  for (const simt::Instruction& own : code.instructions) {
    if (own.cost.pipe == Pipe::kTensor) return tensor_type(own);
    if (own.cost.pipe == Pipe::kDouble && own.cost.macs > 0) type = DType::kFp64;
  }
  return type;
}

}  // namespace archsim::gpu
