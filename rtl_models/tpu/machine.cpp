#include "rtl_models/tpu/machine.hpp"

#include <set>

#include "core/models/tpu/instructions.hpp"
#include "core/models/tpu/traffic.hpp"
#include "rtl_models/clocking.hpp"
#include "rtl_models/refusal.hpp"
#include "rtl_models/tpu/controller.hpp"
#include "rtl_models/tpu/mesh.hpp"

namespace archsim::rtl {
namespace {

constexpr std::int64_t kLargestSide = 256;

void check_hardware(const tpu::Config& config, const Program& program) {
  if (config.arrays != 1) refuse("has one array in a core; add --set array.count=1");
  if (config.shift_rows != 1) refuse("shifts in a row a cycle; add --set array.shift_rows=1");
  if (std::max(config.rows, config.cols) > kLargestSide) {
    refuse("has arrays of up to {0} x {0}, not {1} x {2}", kLargestSide, config.rows, config.cols);
  }
  if (config.macs_per_pe(program.dtype) != 1) {
    refuse("does one MAC in a PE; add --set array.packs_integers=false");
  }
  if (config.passes_for(program.dtype) != 1) {
    refuse("takes {} in one pass; add --set array.splits_wide_types=false", name_of(program.dtype));
  }
  for (const Tensor& tensor : program.tensors) {
    if (tensor.home == Home::kCache) refuse("has no CMEM; add --set cmem.kib=0");
    if (tensor.sparsity.is_sparse()) refuse("has no sparse PEs; run {} dense", tensor.name);
  }
  for (const Buffer& buffer : program.buffers) {
    if (buffer.transposes) refuse("cannot read a buffer transposed, as {} does", buffer.name);
  }
}

void check_supported(const tpu::Config& config, const Program& program) {
  check_hardware(config, program);
  std::set<int> written;
  std::set<int> fed_to_array;
  for (const Statement& statement : program.code) {
    const auto* instruction = std::get_if<Instruction>(&statement);
    if (instruction == nullptr) continue;
    if (instruction->opcode == tpu::kDot || instruction->opcode == tpu::kLockstep) {
      refuse("has no dot or lockstep; add --set kernel.packs_groups=false");
    }
    if (instruction->opcode == tpu::kWiden)
      refuse("cannot widen weights; leave out b_dtype and b_group");
    if (is_arithmetic(instruction->opcode)) {
      fail_at(instruction->line, "the rtl engine's vector unit can only activate");
    }
    const std::vector<Operand>& operands = instruction->operands;
    for (const Operand& operand : operands) {
      if (!operand.is_tensor()) continue;
      const bool is_write = &operand == operands.data() && instruction->opcode != tpu::kReadWeights;
      const bool to_sums = instruction->opcode == tpu::kLoad &&
                           program.buffer(operands[0]).space == tpu::kAccumulators;
      if (!to_sums) (is_write ? written : fed_to_array).insert(operand.id);
    }
  }
  for (const int tensor : written) {
    if (!config.chip.ideal || !fed_to_array.contains(tensor)) continue;
    refuse(
        "cannot feed {} back into the array before its sums are out; add --set memory.ideal=false",
        program.tensors[tensor].name);
  }
}

// Passes each cycle of the array on to the probes.
class Watcher {
 public:
  Watcher(const tpu::Config& config, DType dtype, const Probes& probes)
      : config_(config), dtype_(dtype), probes_(probes) {
    if (probes.waveform != nullptr) probes.waveform->declare(signals());
  }

  void observe(Time cycle, int cause, const MeshInput& input, const MeshOutput& output,
               const Mesh& mesh) {
    ArrayCycle view{
        cycle, tpu::schema().causes[cause].name, dtype_, config_.output_stationary(), input, output,
        {}};
    if (probes_.array_ports) probes_.array_ports(view);
    if (!probes_.in_window(cycle) || (probes_.waveform == nullptr && !probes_.array)) return;
    mesh.read_pes(pes_);
    view.pes = pes_;
    if (probes_.array) probes_.array(view);
    if (probes_.waveform == nullptr) return;
    values_.clear();
    for (int each = kCompute; each < causes_on_chip(); ++each) {
      if (each != kThrottle) values_.push_back(each == cause ? 1 : 0);
    }
    for (const bool flag : {input.valid, input.swap, input.row >= 0, output.valid}) {
      values_.push_back(flag ? 1 : 0);
    }
    values_.push_back(real(std::max<std::int64_t>(input.row, 0)));
    for (const auto* port : {&input.left, &input.top, &output.sums}) {
      values_.insert(values_.end(), port->begin(), port->end());
    }
    for (const PeValues& pe : pes_) {
      values_.insert(values_.end(), {pe.from_left, pe.other, pe.sum, pe.shadow});
    }
    probes_.waveform->sample(cycle, values_);
  }

 private:
  static int causes_on_chip() { return static_cast<int>(tpu::schema().host_link_cause()); }

  // In the order in which observe() samples them.
  [[nodiscard]] std::vector<Signal> signals() const {
    const std::int64_t operand = Signal::bits_for(dtype_);
    const std::int64_t sum = Signal::bits_for(accumulator_of(dtype_));
    const bool os = config_.output_stationary();
    std::vector<Signal> all;
    for (int each = kCompute; each < causes_on_chip(); ++each) {
      if (each != kThrottle) all.push_back({"tpu.cause." + tpu::schema().causes[each].name, 1});
    }
    for (const char* name : {"valid", "swap", "row_valid", "out_valid"}) {
      all.push_back({fmt::format("tpu.ports.{}", name), 1});
    }
    all.push_back({"tpu.ports.row", 8});
    for (std::int64_t row = 0; row < config_.rows; ++row) {
      all.push_back({fmt::format("tpu.ports.left_{}", row), operand});
    }
    for (std::int64_t col = 0; col < config_.cols; ++col) {
      all.push_back({fmt::format("tpu.ports.top_{}", col), operand});
    }
    for (std::int64_t col = 0; col < config_.cols; ++col) {
      all.push_back({fmt::format("tpu.ports.out_{}", col), sum});
    }
    for (std::int64_t pe = 0; pe < config_.rows * config_.cols; ++pe) {
      const std::string scope =
          fmt::format("tpu.array.pe_{}_{}.", pe / config_.cols, pe % config_.cols);
      all.insert(all.end(), {{scope + "from_left", operand},
                             {scope + (os ? "from_above" : "held"), operand},
                             {scope + "sum", sum},
                             {scope + "shadow", os ? sum : operand}});
    }
    return all;
  }

  const tpu::Config& config_;
  DType dtype_;
  const Probes& probes_;
  std::vector<PeValues> pes_;
  std::vector<double> values_;
};

}  // namespace

void run_tpu(const tpu::Config& settings, const Program& program, Memory& memory,
             const Probes& probes, Result& result) {
  const tpu::Config config = tpu::config_for(settings, program);
  check_supported(config, program);
  MemorySystem memory_system;
  Controller controller(config, program, memory, memory_system, result);
  const std::unique_ptr<Mesh> mesh = make_mesh(config.rows, config.cols, config.output_stationary(),
                                               accumulator_of(program.dtype));
  Watcher watcher(config, program.dtype, probes);
  Heartbeat heartbeat({.cycles_clocked = probes.cycles_clocked});
  Time cycle = 0;
  int cause = 0;
  clock_until_done(ArrayLogic{.control =
                                  [&](const MeshOutput& from_array, MeshInput& to_array) {
                                    // The ports that Verilog is checked against name each row.
                                    to_array.shifts = !probes.array_ports;
                                    const std::optional<int> charged =
                                        controller.control(from_array, to_array);
                                    cause = charged.value_or(0);
                                    return charged.has_value();
                                  },
                              .array =
                                  [&](const MeshInput& input, MeshOutput& output) {
                                    mesh->clock(input, output);
                                    watcher.observe(cycle++, cause, input, output, *mesh);
                                    result.stack.by_cause[cause] += 1;
                                    heartbeat.add(1);
                                  },
                              .memory_system = [&] { memory_system.clock(); }});
  result.cycles_in_use = result.stack.by_cause[kCompute].real();
  if (result.cycles_in_use > 0) tpu::count_dataflow(config, result);
}

}  // namespace archsim::rtl
