#include "archsim/values/executor.hpp"

#include <algorithm>

#include "archsim/chip/work_items.hpp"
#include "archsim/ops/number_format.hpp"
#include "archsim/program/cursor.hpp"
#include "archsim/support/error.hpp"
#include "core/values/hazards.hpp"

namespace archsim {
namespace {

using Values = std::vector<double>;

// sums[m,n] += a[m,k] * b[k,n], in order of k.
template <class MultiplyAdd>
void multiply(Values& sums, const Values& a, const Values& b, const Tile& tile, std::int64_t depth,
              MultiplyAdd step) {
  for (std::int64_t row = 0; row < tile.rows; ++row) {
    double* const out = sums.data() + row * tile.cols;
    for (std::int64_t k = 0; k < depth; ++k) {
      const double left = a[row * depth + k];
      const double* const right = b.data() + k * tile.cols;
      for (std::int64_t col = 0; col < tile.cols; ++col) {
        out[col] = step(left, right[col], out[col]);
      }
    }
  }
}

class Executor {
 public:
  Executor(const Model& model, const Program& program, Memory& memory)
      : set_(model.instruction_set()),
        program_(program),
        memory_(memory),
        hazards_(program),
        needs_sync_(std::ranges::find(set_.instructions, Form::kSync, &InstructionSpec::form) !=
                    set_.instructions.end()),
        ideal_(model.chip().ideal) {}

  Fault run() {
    for_each_item(program_.code, [&](const Scope& item) { run_item(item); });
    hazards_.finish(std::get<Instruction>(program_.code.back()));
    return {hazards_.problem(), hazards_.line()};
  }

 private:
  [[nodiscard]] Sharing sharing(const Operand& operand) const {
    return set_.has_warps && operand.is_buffer() ? set_.sharing[program_.buffer(operand).space]
                                                 : Sharing::kEachWarp;
  }

  void run_item(const Scope& item) {
    std::vector<Cursor> warps;
    for (const Scope& warp : warps_of(program_.code, item)) {
      warps.emplace_back(program_.code, body_start(program_.code), warp);
    }
    buffers_.clear();
    for (const Buffer& buffer : program_.buffers) {
      // Without warps, a tile is finished with before the next is made, so one slot is enough.
      const bool each = !set_.has_warps || set_.sharing[buffer.space] == Sharing::kEachWarp;
      buffers_.emplace_back(each ? warps.size() : 1,
                            BufferValues(buffer, set_.has_warps ? buffer.slots : 1));
    }
    hazards_.begin_block();
    while (!std::ranges::all_of(warps, &Cursor::done)) {
      for (warp_ = 0; warp_ < std::ssize(warps); ++warp_) run_to_barrier(warps[warp_]);
      hazards_.pass_barrier();
    }
  }

  void run_to_barrier(Cursor& cursor) {
    while (!cursor.done()) {
      instruction_ = &cursor.instruction();
      scope_ = &cursor.scope();
      const Form form = set_.instructions[instruction_->opcode].form;
      together_ = form == Form::kAsyncMove || form == Form::kAsyncWait ||
                  std::ranges::any_of(instruction_->operands, [&](const Operand& operand) {
                    return sharing(operand) == Sharing::kPooled;
                  });
      // The first warp stands for all in what they do together.
      if ((!together_ || warp_ == 0) && !scope_->skips(*instruction_) && !is_past_edge())
        perform(form);
      cursor.advance();
      if (form == Form::kBarrier) return;
    }
  }

  // A warp beyond a ragged edge has no matrix to work on, and its lanes are masked.
  [[nodiscard]] bool is_past_edge() const {
    return std::ranges::any_of(instruction_->operands, [&](const Operand& operand) {
      return std::ranges::any_of(operand.outer,
                                 [&](const Index& index) { return scope_->size(index) == 0; });
    });
  }

  void perform(Form form) {
    switch (form) {
      case Form::kControl:
      case Form::kBarrier:
        return;
      case Form::kAsyncWait:
        hazards_.wait_for_copies(instruction_->option);
        return;
      case Form::kSync:
        hazards_.sync();
        return;
      case Form::kClear:
        result_.assign(scope_->elements(instruction_->operands[0]), 0);
        break;
      case Form::kMove:
      case Form::kMoveAdd:
      case Form::kAsyncMove:
        read(1, result_);
        break;
      case Form::kProduct:
        product();
        break;
      case Form::kElementwise:
        elementwise();
        break;
      case Form::kSelect:
        elementwise();
        mask();
        break;
      case Form::kReduce:
        reduce();
        break;
    }
    write(form);
  }

  [[nodiscard]] Tile tile(std::size_t operand) const {
    return tile_of(program_, *scope_, instruction_->operands[operand]);
  }

  BufferValues& buffer_of(const Operand& operand) {
    return buffers_[operand.id][sharing(operand) == Sharing::kEachWarp ? warp_ : 0];
  }

  void read(std::size_t number, Values& into) {
    const Operand& operand = instruction_->operands[number];
    if (operand.kind == Operand::Kind::kNumber) {
      into.assign(1, operand.number);
      return;
    }
    const Tile part = tile(number);
    into.resize(part.rows * part.cols);
    auto next = into.begin();
    if (operand.is_buffer()) {
      const std::optional<int> viewed = program_.buffer(operand).transposes;
      const int id = viewed.value_or(operand.id);
      BufferValues& buffer = viewed ? buffers_[id].front() : buffer_of(operand);
      buffer.places(viewed ? Tile{0, part.col, part.row, part.cols, part.rows} : part, places_);
      for (const std::int64_t place : places_) *next++ = buffer[place];
      if (viewed && !into.empty()) into = transposed(into, part.cols, part.rows);
      if (sharing(operand) == Sharing::kShared) {
        hazards_.read_shared(*instruction_, id, places_, together_ ? Hazards::kAllWarps : warp_);
      }
      return;
    }
    for (std::int64_t row = part.row; row < part.row + part.rows; ++row) {
      for (std::int64_t col = part.col; col < part.col + part.cols; ++col) {
        *next++ = memory_.read(operand.id, part.matrix, row, col);
        // An ideal memory's writes land at once.
        if (needs_sync_ && !ideal_) {
          hazards_.load(*instruction_, operand.id,
                        offset_of(program_.tensor(operand), part.matrix, row, col));
        }
      }
    }
  }

  void write(Form form) {
    const Operand& operand = instruction_->operands[0];
    const Tile part = tile(0);
    auto next = result_.begin();
    if (operand.is_buffer()) {
      BufferValues& buffer = buffer_of(operand);
      const Rounding round = memory_.rounding(program_.role(operand), program_.dtype_of(operand));
      buffer.places(part, places_);
      for (const std::int64_t place : places_) {
        buffer[place] = form == Form::kProduct ? *next++ : round(*next++);
      }
      if (sharing(operand) == Sharing::kShared) {
        hazards_.write_shared(*instruction_, operand.id, places_,
                              together_ ? Hazards::kAllWarps : warp_, form == Form::kAsyncMove);
      }
      return;
    }
    for (std::int64_t row = part.row; row < part.row + part.rows; ++row) {
      for (std::int64_t col = part.col; col < part.col + part.cols; ++col) {
        (memory_.*(form == Form::kMoveAdd ? &Memory::add : &Memory::write))(operand.id, part.matrix,
                                                                            row, col, *next++);
        if (needs_sync_) {
          hazards_.store(operand.id, offset_of(program_.tensor(operand), part.matrix, row, col));
        }
      }
    }
  }

  void product() {
    read(0, result_);
    read(1, sources_[0]);
    read(2, sources_[1]);
    const DType type = program_.dtype_of(instruction_->operands[0]);
    const std::int64_t depth = scope_->size(instruction_->operands[1].col);
    if (type == DType::kFp32) {  // the usual cases are in forms that the compiler can vectorise
      multiply(
          result_, sources_[0], sources_[1], tile(0), depth,
          [](double a, double b, double sum) -> double { return static_cast<float>(a * b + sum); });
    } else if (type == DType::kInt32) {  // doubles hold the sums exactly, so they wrap only once
      multiply(result_, sources_[0], sources_[1], tile(0), depth,
               [](double a, double b, double sum) { return a * b + sum; });
      for (double& sum : result_) sum = multiply_add(type, 0, 0, sum);
    } else {
      multiply(result_, sources_[0], sources_[1], tile(0), depth,
               [type](double a, double b, double sum) { return multiply_add(type, a, b, sum); });
    }
  }

  void elementwise() {
    const std::vector<Operand>& operands = instruction_->operands;
    const Tile part = tile(0);
    for (std::size_t source = 1; source < operands.size(); ++source) {
      read(source, sources_[source - 1]);
    }
    const auto value = [&](std::size_t source, std::int64_t row, std::int64_t col) -> double {
      if (source >= operands.size() || sources_[source - 1].empty()) return 0;
      const Operand& operand = operands[source];
      return sources_[source - 1][(operand.row.size == 1 ? 0 : row) * scope_->size(operand.col) +
                                  (operand.col.size == 1 ? 0 : col)];
    };
    result_.clear();
    for (std::int64_t row = 0; row < part.rows; ++row) {
      for (std::int64_t col = 0; col < part.cols; ++col) {
        result_.push_back(evaluate(instruction_->opcode, value(1, row, col), value(2, row, col),
                                   value(3, row, col)));
      }
    }
  }

  // The bounded loop gives the tile's columns or its rows, and the others are its bounds'
  // positions.
  void mask() {
    const Loop& loop = *loop_at(program_.code, (*scope_)[instruction_->bounded_loop].position);
    Index index = instruction_->operands[0].col;
    while (index.loop > instruction_->bounded_loop) {
      index = loop_at(program_.code, (*scope_)[index.loop].position)->over;
    }
    const bool along_rows = index.loop == instruction_->bounded_loop;
    const Tile part = tile(0);
    auto next = result_.begin();
    for (std::int64_t row = part.row; row < part.row + part.rows; ++row) {
      for (std::int64_t col = part.col; col < part.col + part.cols; ++col, ++next) {
        const auto [position, place] = along_rows ? std::pair{row, col} : std::pair{col, row};
        if ((loop.from && place < loop.from->at(position)) ||
            (loop.to && place >= loop.to->at(position))) {
          *next = sources_[1].front();
        }
      }
    }
  }

  void reduce() {
    const Tile part = tile(1);
    read(1, sources_[0]);
    result_.assign(scope_->elements(instruction_->operands[0]), 0);
    for (std::int64_t row = 0;
         row < std::min<std::int64_t>(part.rows, std::ssize(result_)) && part.cols > 0; ++row) {
      result_[row] = sources_[0][row * part.cols];
      for (std::int64_t col = 1; col < part.cols; ++col) {
        result_[row] =
            evaluate(instruction_->opcode, result_[row], sources_[0][row * part.cols + col], 0);
      }
    }
  }

  const InstructionSet& set_;
  const Program& program_;
  Memory& memory_;
  Hazards hazards_;
  bool needs_sync_;
  bool ideal_;
  std::vector<std::vector<BufferValues>> buffers_;  // by buffer, then by warp if each has its own

  int warp_ = 0;
  const Instruction* instruction_ = nullptr;
  const Scope* scope_ = nullptr;
  bool together_ = false;
  std::array<Values, 3> sources_;
  Values result_;
  std::vector<std::int64_t> places_;
};

}  // namespace

void check_length(const Model& model, const Program& program) {
  constexpr std::int64_t kMaxSteps = std::int64_t{1} << 37;
  constexpr std::int64_t kStepsPerInstruction = 32;
  Count steps;
  take_census(program.code, true, {},
              [&](int, const Instruction& instruction, const Scope& scope, Count times) {
                const bool multiplies =
                    model.instruction_set().instructions[instruction.opcode].form == Form::kProduct;
                const std::int64_t elements =
                    instruction.operands.empty() ? 0 : scope.elements(instruction.operands[0]);
                steps += times * (Count{elements} *
                                      (multiplies ? scope.size(instruction.operands[1].col) : 1) +
                                  kStepsPerInstruction);
              });
  if (steps > kMaxSteps) {
    fail(
        "this op takes {:.3g} steps, over the limit of 2^37 for a run with values; use a smaller "
        "one",
        steps.real());
  }
}

Fault execute(const Model& model, const Program& program, Memory& memory) {
  return model.execute(program, memory) ? Fault{} : Executor(model, program, memory).run();
}

}  // namespace archsim
