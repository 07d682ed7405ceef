#include "core/models/gpu/register_layout.hpp"

#include <algorithm>
#include <optional>

#include "archsim/support/math.hpp"
#include "core/models/gpu/config.hpp"
#include "core/models/gpu/instructions.hpp"

namespace archsim::gpu {
namespace {

bool is_buffer(const Operand& operand, int id) { return operand.is_buffer() && operand.id == id; }

bool is_lanewise(int opcode) {
  return opcode == kCvt || (is_arithmetic(opcode) && !is_row_reduction(opcode));
}

// Follows tiles through the instructions that work on each lane's own elements.
class RegisterFlow {
 public:
  explicit RegisterFlow(const Program& program) : program_(program) {
    for (const Statement& statement : program.code) {
      const auto* instruction = std::get_if<Instruction>(&statement);
      if (instruction != nullptr && !instruction->operands.empty()) all_.push_back(instruction);
    }
  }

  // Empty for a product's sums, which can be arranged to suit their store.
  [[nodiscard]] std::optional<Order> written_order(int id) const {
    for (const int source : reached(id, /*forward=*/false)) {
      for (const Instruction* instruction : all_) {
        if (!is_buffer(instruction->operands[0], source)) continue;
        if (is_product(instruction->opcode)) return {};
      }
    }
    for (const int source : reached(id, /*forward=*/false)) {
      for (const Instruction* instruction : all_) {
        if (!is_buffer(instruction->operands[0], source)) continue;
        if (instruction->opcode == kLdg) return program_.order(instruction->operands[1]);
        if (instruction->opcode == kLds) return program_.buffers[source].order;
      }
    }
    return {};
  }

  // The products that take the tile as an input, and which input it is.
  [[nodiscard]] std::vector<std::pair<const Instruction*, int>> products_of(int id) const {
    std::vector<std::pair<const Instruction*, int>> uses;
    for (const int user : reached(id, /*forward=*/true)) {
      for (const Instruction* instruction : all_) {
        for (int input = 1; input <= 2 && is_product(instruction->opcode); ++input) {
          if (is_buffer(instruction->operands[input], user)) uses.emplace_back(instruction, input);
        }
      }
    }
    return uses;
  }

 private:
  // The buffer itself comes first. A row or a column that is spread over a tile does not count.
  [[nodiscard]] std::vector<int> reached(int id, bool forward) const {
    std::vector<int> found = {id};
    for (std::size_t at = 0; at < found.size(); ++at) {
      for (const Instruction* instruction : all_) {
        if (!is_lanewise(instruction->opcode)) continue;
        const Operand& to = instruction->operands[0];
        for (const Operand& from : instruction->operands) {
          if (!from.is_buffer() || from.row.size != to.row.size || from.col.size != to.col.size)
            continue;
          const int next = forward ? to.id : from.id;
          if (found[at] == (forward ? from.id : to.id) && std::ranges::count(found, next) == 0)
            found.push_back(next);
        }
      }
    }
    return found;
  }

  const Program& program_;
  std::vector<const Instruction*> all_;
};

// The lanes of an fma form a grid over its sums. A row of lanes needs the same element of a, and a
// column the same one of b. Copies that the program leaves out are made as cheaply as they can be.
std::int64_t copies_for(const Program& program, const Instruction& fma, int input) {
  const Operand& sums = fma.operands[0];
  const std::int64_t lanes =
      std::min(kLanes / program.buffer(sums).copies, sums.row.size * sums.col.size);
  std::int64_t of_a = program.buffer(fma.operands[1]).copies;
  std::int64_t of_b = program.buffer(fma.operands[2]).copies;
  while (of_a * of_b < lanes) {
    const bool a_is_cheaper = of_a * sums.row.size <= of_b * sums.col.size;
    (of_b >= sums.row.size || (a_is_cheaper && of_a < sums.col.size) ? of_a : of_b) *= 2;
  }
  return input == 1 ? of_a : of_b;
}

}  // namespace

LaneLayout lane_layout(const Program& program, const Instruction& access) {
  if (is_async_copy(access.opcode)) return {program.order(access.operands[1])};
  const bool is_load = access.opcode == kLdg || access.opcode == kLds;
  const Operand& registers = access.operands[is_load ? 0 : 1];
  const Order stored = program.order(access.operands[is_load ? 1 : 0]);
  const Buffer& buffer = program.buffer(registers);
  const RegisterFlow flow(program);
  LaneLayout layout{access.opcode == kLdg ? stored : buffer.order, buffer.copies};
  if (!is_load) {
    layout.order =
        flow.written_order(registers.id).value_or(access.opcode == kSts ? buffer.order : stored);
  }
  for (const auto& [product, input] : flow.products_of(registers.id)) {
    if (!is_load) break;
    // A product takes its inputs in any order: tensor cores have a load that turns their tiles.
    layout.order = stored;
    if (product->opcode == kFma)
      layout.copies = std::max(layout.copies, copies_for(program, *product, input));
  }
  if (registers.row.size == 1 || registers.col.size == 1) {
    layout.order = access.opcode == kSts ? buffer.order : stored;
    return layout;
  }
  layout.is_turned =
      layout.order != stored &&
      (access.opcode != kSts || buffer.order == stored);  // or else its width says so already
  return layout;
}

}  // namespace archsim::gpu
