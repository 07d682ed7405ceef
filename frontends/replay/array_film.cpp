#include "frontends/replay/array_film.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "archsim/ops/number_format.hpp"
#include "core/models/tpu/instructions.hpp"
#include "frontends/reports/json_writer.hpp"
#include "rtl_models/rtl.hpp"

namespace archsim {
namespace {

constexpr std::int64_t kLargestSide = 8;
constexpr std::int64_t kSmallestCorner = 4;

// Thrown from the probe, to stop the clock.
struct Enough : std::exception {};

std::string number(double value) {
  if (!std::isfinite(value)) return "null";
  return value == std::round(value) ? fmt::format("{}", value) : fmt::format("{:.4g}", value);
}

// Digits that every type holds exactly, and that an audience can multiply. None is zero, so that a
// zero shows an idle PE.
Memory small_values(const Program& program) {
  constexpr unsigned kLargest = 7;
  Memory memory(program);
  std::minstd_rand digits;  // NOLINT(bugprone-random-generator-seed): the same on every run
  for (int tensor = 0; tensor < std::ssize(program.tensors); ++tensor) {
    if (program.tensors[tensor].role == Role::kC && !program.shape.operands().back().is_read)
      continue;
    for (double& value : memory.stored(tensor)) value = real(1 + digits() % kLargest);
  }
  if (const Tensor* c = program.find(Role::kC); c != nullptr && is_quantised(c->dtype)) {
    const double most = real(program.shape.dimensions().k) * kLargest * kLargest + kLargest;
    memory.requantise({c->dtype, std::ceil(most / largest_of(c->dtype))});
  }
  return memory;
}

// The program tells: either nothing is read into the array first, or one of a matmul's inputs is.
std::string_view dataflow_of(const Program& program) {
  const Operand* held = nullptr;
  for (const Statement& statement : program.code) {
    const auto* instruction = std::get_if<Instruction>(&statement);
    if (instruction == nullptr) continue;
    if (instruction->opcode == tpu::kReadWeights) held = instruction->operands.data();
    if (instruction->opcode != tpu::kMatmul) continue;
    if (held == nullptr) return "os";
    const Operand& b = instruction->operands[2];
    return held->kind == b.kind && held->id == b.id ? "ws" : "is";
  }
  return "ws";
}

class Camera {
 public:
  Camera(const Program& program, const Memory& memory, Time cycles)
      : program_(program), memory_(memory), cycles_(cycles) {
    for (const Role role : {Role::kA, Role::kB, Role::kC}) {
      if (const Tensor* tensor = program.find(role)) {
        corner_ = std::max({corner_, tensor->rows, tensor->cols});
      }
    }
    corner_ = std::min(corner_, kLargestSide);
    for (const Role role : {Role::kA, Role::kB}) inputs_.push_back(matrix(role));
  }

  void take(const rtl::ArrayCycle& cycle) {
    if (cycle.cycle == cycles_) throw Enough();
    rows_ = std::ssize(cycle.input.left);
    cols_ = std::ssize(cycle.input.top);
    film_.causes.push_back(cycle.cause);
    const auto edge = [&](const std::vector<double>& lanes) {
      return json_array(std::span(lanes).first(shown(cols_)), number);
    };
    if (cycle.input.swap) swaps_.push_back(std::to_string(cycle.cycle));
    if (cycle.input.row >= 0 && (cycle.input.row < shown(rows_) || !cycle.output_stationary)) {
      shadow_rows_.push_back(
          fmt::format("[{},{},{}]", cycle.cycle, cycle.input.row, edge(cycle.input.top)));
    }
    std::vector<double> registers;
    for (std::int64_t row = 0; row < shown(rows_); ++row) {
      for (const rtl::PeValues& pe : cycle.pes.subspan(row * cols_, shown(cols_))) {
        registers.insert(registers.end(), {pe.from_left, pe.other, pe.sum, pe.shadow});
      }
    }
    pes_.add(cycle.cycle, json_array(registers, number));
    if (cycle.output.valid) {
      outputs_.push_back(fmt::format("[{},{}]", cycle.cycle, edge(cycle.output.sums)));
    }
    results_.add(cycle.cycle, matrix(Role::kC));
  }

  void take_end() { results_.add(cycles_, matrix(Role::kC)); }

  ArrayFilm finish() && {
    film_.json = fmt::format(
        R"({{"dataflow":"{}","rows":{},"cols":{},"shownRows":{},"shownCols":{},"inputs":{},)"
        R"("swaps":{},"shadowRows":{},"pes":{},"outputs":{},"results":{}}})",
        dataflow_of(program_), rows_, cols_, shown(rows_), shown(cols_), json_array(inputs_),
        json_array(swaps_), json_array(shadow_rows_), json_array(pes_.changes),
        json_array(outputs_), json_array(results_.changes));
    if (shown(rows_) < rows_ || shown(cols_) < cols_) {
      film_.notes.push_back(fmt::format(
          "Only the top left {} x {} of the {} x {} PEs are drawn. Results still cross the whole "
          "array before they leave it.",
          shown(rows_), shown(cols_), rows_, cols_));
    }
    if (const Tensor* c = program_.find(Role::kC); c != nullptr) {
      if (const double step = memory_.rounding(Role::kC, c->dtype).scale; step != 1) {
        film_.notes.push_back(
            fmt::format("C is stored in {}, so its sums are rounded with a scale of {}.",
                        name_of(c->dtype), number(step)));
      }
    }
    return std::move(film_);
  }

 private:
  // A value that is written down, with its cycle, only when it changes.
  struct Series {
    Names changes;
    std::string last;

    void add(Time cycle, std::string json) {
      if (json != last) changes.push_back(fmt::format("[{},{}]", cycle, json));
      last = std::move(json);
    }
  };

  [[nodiscard]] std::int64_t shown(std::int64_t side) const {
    return side <= kLargestSide ? side : corner_;
  }

  // The top left of the first matrix of the tensor with this role.
  [[nodiscard]] std::string matrix(Role role) const {
    const Tensor* tensor = program_.find(role);
    if (tensor == nullptr) return "null";
    Names rows;
    for (std::int64_t row = 0; row < std::min(tensor->rows, kLargestSide); ++row) {
      std::vector<double> values(std::min(tensor->cols, kLargestSide));
      for (std::int64_t col = 0; col < std::ssize(values); ++col) {
        values[col] = memory_.read(static_cast<int>(tensor - program_.tensors.data()), 0, row, col);
      }
      rows.push_back(json_array(values, number));
    }
    return fmt::format(R"({{"name":{},"batch":{},"rows":{},"cols":{},"values":{}}})",
                       json_string(tensor->name), tensor->batch, tensor->rows, tensor->cols,
                       json_array(rows));
  }

  const Program& program_;
  const Memory& memory_;
  Time cycles_;
  std::int64_t corner_ = kSmallestCorner;
  std::int64_t rows_ = 0;
  std::int64_t cols_ = 0;
  Names inputs_;
  Names outputs_;
  Names swaps_;
  Names shadow_rows_;
  Series pes_;
  Series results_;
  ArrayFilm film_;
};

}  // namespace

ArrayFilm film_array(const Machine& machine, const Program& program, const GivenValues& given,
                     Time cycles) {
  Memory memory = given.a || given.b ? Verification(program, given).start() : small_values(program);
  Camera camera(program, memory, cycles);
  try {
    rtl::run(machine, program, memory,
             {.array = [&](const rtl::ArrayCycle& cycle) { camera.take(cycle); }});
  } catch (const Enough&) {
    return std::move(camera).finish();
  }
  camera.take_end();
  return std::move(camera).finish();
}

}  // namespace archsim
