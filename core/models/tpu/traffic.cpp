#include "core/models/tpu/traffic.hpp"

#include "archsim/machine/model.hpp"
#include "core/models/tpu/transfers.hpp"

namespace archsim::tpu {
namespace {

class TrafficCount {
 public:
  TrafficCount(const Config& config, const Program& program, Result& result)
      : config_(config), program_(program), lockstep_(program), result_(result) {
    for (int position = 0; position < end_of(program.code); ++position) {
      multicast_.push_back(multicast_loops(config, program, position));
    }
  }

  void add(int position, const Instruction& instruction, const Scope& scope, Count times) {
    if (instruction.opcode == kLockstep) return;
    scope_ = &scope;
    times_ = times;
    issues_ = lockstep_.leads(scope) ? times : 0;
    result_.instructions[instruction.opcode] += issues_;
    const std::vector<Operand>& operands = instruction.operands;
    switch (instruction.opcode) {
      case kClear:
        cleared_ += times * scope.elements(operands[0]);
        break;
      case kReadWeights:
        map_tile(operands[0]);
        enter_array(operands[0]);
        break;
      case kMatmul:
        streamed_ +=
            issues_ * pass_length(config_, program_, instruction, scope, lockstep_.matrices(scope));
        for (int number = 0; number < 3; ++number) {
          if (number == stationary_operand(config_.dataflow)) continue;
          number == 0 ? leave_array(operands[0]) : enter_array(operands[number]);
        }
        break;
      case kDrain:
        map_tile(operands[0]);
        leave_array(operands[0]);
        break;
      default:
        count_lanes(instruction);
        for (const Operand& operand : operands) {
          const bool is_write = &operand == operands.data();
          if (operand.is_tensor() && program_.tensor(operand).home != Home::kBuffer) {
            cross_link(instruction, is_write, fetches(multicast_[position]));
          } else if (operand.kind != Operand::Kind::kNumber) {
            touch(level_of(operand), operand, is_write);
          }
        }
    }
  }

  void finish() {
    result_.cycles_in_use = streamed_.real() / real(config_.chip.cores * config_.arrays) +
                            cycles_in_dots(config_, program_.dtype, result_);
    if (streamed_ > 0 && !program_.continues) count_dataflow(config_, result_);
    // The first sum to reach a cleared accumulator overwrites it; each later one reads it back.
    const Count read_back = sums_ > cleared_ ? sums_ - cleared_ : 0;
    result_.counters[kReadBack].part = read_back;
    result_.traffic(kAccumulatorLevel, Role::kC)
        .read(read_back, read_back * bytes_of(1, accumulator_of(program_.dtype)));
  }

 private:
  [[nodiscard]] Level level_of(const Operand& operand) const {
    return operand.is_buffer() && program_.buffer(operand).space == kAccumulators
               ? kAccumulatorLevel
               : kBufferLevel;
  }

  void count_lanes(const Instruction& instruction) {
    const int opcode = instruction.opcode;
    if (!is_arithmetic(opcode) && opcode != kWiden && opcode != kDot) return;
    const std::vector<Operand>& operands = instruction.operands;
    Count work = times_ * scope_->elements(operands[is_row_reduction(opcode) ? 1 : 0]);
    if (opcode == kWiden) work *= widening_operations(program_.group(operands[1]));
    if (opcode == kDot) work *= product_depth(program_, instruction, *scope_);
    result_.counters[opcode == kDot ? kVectorMacs : kVectorElements].part += work;
  }

  void touch(Level level, const Operand& operand, bool is_write) {
    result_.traffic(level, program_.role(operand))
        .move(is_write, times_ * kept_elements(program_, operand, *scope_),
              times_ * tile_bytes(program_, operand, *scope_));
  }

  void enter_array(const Operand& operand) {
    touch(level_of(operand), operand, false);
    touch(kArrayLevel, operand, false);
  }

  void leave_array(const Operand& operand) {
    touch(kArrayLevel, operand, true);
    touch(kAccumulatorLevel, operand, true);
    sums_ += times_ * scope_->elements(operand);
  }

  void map_tile(const Operand& stationary) {
    Counter& efficiency = result_.counters[kMappingEfficiency];
    const auto [rows, cols] = pes_for(config_, program_, stationary, scope_->size(stationary.row),
                                      scope_->size(stationary.col));
    efficiency.part += times_ * (rows * cols);
    efficiency.whole += issues_ * (config_.rows * config_.cols);
  }

  // A multicast is one fetch for the work items with whole tiles, which the census visits together.
  // An item at a ragged edge needs nothing that they do not.
  [[nodiscard]] Count fetches(std::uint32_t multicast_loops) const {
    Count count = times_;
    for (int depth = 0; multicast_loops >> depth != 0; ++depth) {
      if ((multicast_loops >> depth & 1U) == 0) continue;
      const Frame& frame = (*scope_)[depth];
      const std::int64_t whole = std::max<std::int64_t>(1, frame.span / frame.step);
      count = frame.index < whole ? count.divided_by(whole) : 0;
    }
    return count;
  }

  void cross_link(const Instruction& transfer, bool is_write, Count times) {
    const Tensor& tensor = program_.tensor(tensor_operand(transfer));
    const std::int64_t bytes = transfer_bytes(program_, transfer, *scope_);
    if (tensor.home == Home::kCache) {
      const Count elements = times * kept_elements(program_, tensor_operand(transfer), *scope_);
      result_.traffic(kBufferLevel, tensor.role).move(is_write, elements, times * bytes);
      return;
    }
    result_.traffic(tensor.home == Home::kHost ? kHostLevel : kDramLevel, tensor.role)
        .move(is_write, times * ceil_div(bytes, config_.dram_burst_bytes), times * bytes);
  }

  const Config& config_;
  const Program& program_;
  Lockstep lockstep_;
  std::vector<std::uint32_t> multicast_;  // by position
  Result& result_;
  const Scope* scope_ = nullptr;
  Count times_;
  Count issues_;  // the same, but that a lockstep loop issues once for all its matrices

  Count sums_;
  Count cleared_;
  Count streamed_;  // cycles, summed over all arrays
};

}  // namespace

const CounterSchema& schema() {
  static const CounterSchema names = {
      .causes = causes_with(
          "stream operands through the array or the vector unit",
          "wait at a sync or a flush, or for other arrays to finish",
          {{"weight_load", "shift stationary tiles into the array"},
           {"fill_drain", "wait for the wavefront to cross the array and results to leave it"},
           {"activate", "wait for the vector unit to empty the accumulators"}}),
      .levels = {"array", "accumulator", "buffer", "dram", "host"},
      .counters = {{"mapping_efficiency", true},
                   {"partial_sums_read_back"},
                   {.name = "vector_elements", .is_headline = false},
                   {.name = "vector_macs", .is_headline = false},
                   {.name = "ops_by_dataflow.ws", .is_headline = false},
                   {.name = "ops_by_dataflow.os", .is_headline = false},
                   {.name = "ops_by_dataflow.is", .is_headline = false}},
      .counts_cycles_in_use = true,
  };
  return names;
}

void count_dataflow(const Config& config, Result& result) {
  result.counters[kOpsByDataflow + static_cast<int>(config.dataflow)].part = 1;
}

double cycles_in_dots(const Config& config, DType type, const Result& result) {
  return result.counters[kVectorMacs].part.real() /
         (real(config.chip.cores) * config.vector_macs_per_cycle(type));
}

bool crosses_link(const Program& program, const Instruction& instruction) {
  return (instruction.opcode == kLoad || instruction.opcode == kStore) &&
         program.tensor(tensor_operand(instruction)).home != Home::kBuffer;
}

void count_traffic(const Config& config, const Program& program, const RunOptions& options,
                   Result& result) {
  TrafficCount count(config, program, result);
  take_census(program.code, options.skip, {},
              with_pulse(options, [&](const auto&... visited) { count.add(visited...); }));
  count.finish();
}

}  // namespace archsim::tpu
