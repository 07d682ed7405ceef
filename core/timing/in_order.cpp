#include "archsim/timing/in_order.hpp"

#include <algorithm>

#include "archsim/chip/dispatcher.hpp"
#include "archsim/engine/stream_runner.hpp"
#include "archsim/memory/link.hpp"
#include "archsim/program/census.hpp"
#include "core/timing/declarations.hpp"

namespace archsim {
namespace timing {
namespace {

// Keeps sums of times far from overflow.
constexpr Time kLongestInstruction = Time{1} << 40;

// Whether it reads what it writes.
bool accumulates(Form form) { return form == Form::kProduct || form == Form::kMoveAdd; }

// The tensor that an instruction loads or stores, or null if it is no transfer.
const Operand* transferred(const Instruction& instruction) {
  const auto tensor = std::ranges::find_if(instruction.operands, &Operand::is_tensor);
  return tensor != instruction.operands.end() ? &*tensor : nullptr;
}

// What the core cannot do, though a program may say it.
void check_in_order(const Model& model, const Program& program) {
  for (const Statement& statement : program.code) {
    const auto* instruction = std::get_if<Instruction>(&statement);
    const Operand* tensor = instruction != nullptr ? transferred(*instruction) : nullptr;
    if (tensor == nullptr) continue;
    if (model.instruction_set().instructions[instruction->opcode].form != Form::kMove ||
        std::ranges::count_if(instruction->operands, &Operand::is_buffer) != 1) {
      fail_at(instruction->line, "an in-order core can only move a tensor to or from a buffer");
    }
    if (const Home home = program.tensor(*tensor).home;
        home != Home::kDram && home != Home::kScratch) {
      fail_at(instruction->line, "an in-order core reaches only DRAM, and {} has home={}",
              program.name(*tensor), home_names()[static_cast<int>(home)]);
    }
  }
  if (model.instruction_set().has_warps) fail("an in-order core has no warps");
}

InstructionCost checked_cost(const Model& model, const CostOf& cost_of,
                             const Instruction& instruction, const Scope& scope) {
  const InstructionCost cost = cost_of(instruction, scope);
  if (cost.cycles < 1 || cost.latency < 0 || std::ranges::min(cost.passes) < 0 ||
      std::max(cost.cycles, cost.latency) > kLongestInstruction) {
    fail_at(instruction.line,
            "model {}: {} takes {} cycles and a latency of {}; it needs 1 to 2^40 cycles, and no "
            "negative latency or passes",
            model.architecture(), model.instruction_set().instructions[instruction.opcode].name,
            cost.cycles, cost.latency);
  }
  return cost;
}

std::vector<int> levels_of_buffers(const Model& model, const Program& program) {
  const Names& names = model.schema().levels;
  std::vector<int> levels;
  for (const Buffer& buffer : program.buffers) {
    const std::string& space = model.instruction_set().spaces[buffer.space];
    const auto level = std::find(names.begin(), names.end() - 1, space);
    if (level == names.end() - 1) {
      fail("model {}: its space {} is not a level that it has declared", model.architecture(),
           quote(space));
    }
    levels.push_back(static_cast<int>(level - names.begin()));
  }
  return levels;
}

// Counts what all cores move and issue, and returns the names of the units that they use.
std::vector<std::string_view> count_work(const Model& model, const CostOf& cost_of,
                                         const Program& program, const RunOptions& options,
                                         Result& result) {
  const InstructionSet& set = model.instruction_set();
  const int dram = static_cast<int>(model.schema().levels.size()) - 1;
  const std::vector<int> level_of = levels_of_buffers(model, program);
  std::vector<std::string_view> units;
  const auto count = [&](int, const Instruction& instruction, const Scope& scope, Count times) {
    const Form form = set.instructions[instruction.opcode].form;
    InstructionCost cost;
    if (transferred(instruction) == nullptr) {
      cost = checked_cost(model, cost_of, instruction, scope);
      if (std::ranges::count(units, cost.unit) == 0) units.push_back(cost.unit);
    }
    result.instructions[instruction.opcode] += times;
    if (form == Form::kElementwise || form == Form::kSelect || form == Form::kReduce) {
      result.counters[kVectorOperations].part +=
          times * scope.elements(instruction.operands[form == Form::kReduce ? 1 : 0]);
    }
    for (std::size_t at = 0; at < instruction.operands.size() && form != Form::kControl; ++at) {
      const Operand& operand = instruction.operands[at];
      if (operand.kind == Operand::Kind::kNumber) continue;
      const std::int64_t bytes = tile_bytes(program, operand, scope);
      const Count passes = times * cost.passes.at(at);
      const Count accesses =
          passes * (operand.is_tensor() ? ceil_div(bytes, model.dram_access_bytes())
                                        : scope.elements(operand));
      Traffic& traffic =
          result.traffic(operand.is_tensor() ? dram : level_of[operand.id], program.role(operand));
      if (at == 0) traffic.write(accesses, passes * bytes);
      if (at > 0 || accumulates(form)) traffic.read(accesses, passes * bytes);
    }
  };
  take_census(program.code, options.skip, {}, with_pulse(options, count));
  return units;
}

// When something is free to use, kept apart by what it waits for.
struct Wait {
  Time for_dram = 0;
  Time for_unit = 0;

  void include(const Wait& other) {
    for_dram = std::max(for_dram, other.for_dram);
    for_unit = std::max(for_unit, other.for_unit);
  }
  void rebase(Time now) {
    archsim::rebase(for_dram, now);
    archsim::rebase(for_unit, now);
  }
  friend bool operator==(const Wait&, const Wait&) = default;
};

class InOrderCore {
 public:
  struct State {
    struct Scoreboard {
      Wait written;
      std::vector<Wait> slots;  // until each is free; the last is the one in use
      friend bool operator==(const Scoreboard&, const Scoreboard&) = default;
    };

    void rebase() {
      for (Time& unit : units) archsim::rebase(unit, now);
      for (Scoreboard& buffer : buffers) {
        buffer.written.rebase(now);
        for (Wait& slot : buffer.slots) slot.rebase(now);
      }
      all_done.rebase(now);
      dram.rebase(std::exchange(now, 0));
    }
    friend bool operator==(const State&, const State&) = default;

    Time now = 0;
    std::vector<Time> units;  // until each is free
    std::vector<Scoreboard> buffers;
    Link dram;
    Wait all_done;
  };

  InOrderCore(const Model& model, const CostOf& cost_of, const Program& program,
              const std::vector<std::string_view>& units, double dram_share,
              const RunOptions& options)
      : model_(model),
        cost_of_(cost_of),
        program_(program),
        units_(units),
        dram_bytes_per_cycle_(model.reachable_dram_bytes_per_cycle() * dram_share),
        recorder_(options.recorder),
        heartbeat_(options) {
    state_.units.resize(units.size());
    for (const Buffer& buffer : program.buffers) {
      state_.buffers.push_back({{}, std::vector<Wait>(buffer.slots)});
    }
  }

  State& state() { return state_; }
  CpiStack& stack() { return stack_; }

  void feed(int position, const Scope& scope) {
    const Instruction& instruction = *instruction_at(program_.code, position);
    if (scope.skips(instruction)) return;
    const Form form = model_.instruction_set().instructions[instruction.opcode].form;
    const Wait operands = wait_for_operands(instruction, form);
    const Operand* tensor = transferred(instruction);
    const auto [released, done] = tensor != nullptr
                                      ? transfer(instruction, *tensor, scope, operands)
                                      : execute(instruction, scope, operands);
    for (std::size_t at = 0; at < instruction.operands.size(); ++at) {
      if (!instruction.operands[at].is_buffer()) continue;
      State::Scoreboard& buffer = state_.buffers[instruction.operands[at].id];
      const bool writes = at == 0 && form != Form::kControl;
      if (writes) buffer.written.include(done);
      buffer.slots.back().include(writes ? done : released);
    }
    state_.all_done.include(done);
    stack_.issued += 1;
  }

  CpiStack drain() {
    stall(state_.all_done);
    return stack_;
  }

 private:
  struct Ends {
    Wait released;  // it has read its sources
    Wait done;
  };

  // Also moves a buffer that is overwritten on to its next slot.
  Wait wait_for_operands(const Instruction& instruction, Form form) {
    Wait wait = form == Form::kSync ? state_.all_done : Wait{};
    const std::vector<Operand>& operands = instruction.operands;
    for (std::size_t at = 0; at < operands.size(); ++at) {
      if (!operands[at].is_buffer()) continue;
      State::Scoreboard& buffer = state_.buffers[operands[at].id];
      if (at > 0 || form == Form::kControl) {
        wait.include(buffer.written);
        continue;
      }
      const auto is_same = [&](const Operand& source) {
        return source.is_buffer() && source.id == operands[0].id;
      };
      if (!accumulates(form) && std::none_of(operands.begin() + 1, operands.end(), is_same)) {
        std::ranges::rotate(buffer.slots, buffer.slots.begin() + 1);
      }
      wait.include(buffer.slots.back());
    }
    return wait;
  }

  // A transfer starts in the last cycle of the one before, so the link is never left idle.
  Ends transfer(const Instruction& instruction, const Operand& tensor, const Scope& scope,
                Wait wait) {
    wait.include({.for_dram = state_.dram.idle_at() - 1});
    stall(wait);
    if (model_.chip().ideal) return {};
    const Time sent = state_.dram.send(
        state_.now,
        transfer_ticks(real(tile_bytes(program_, tensor, scope)), dram_bytes_per_cycle_));
    record("DRAM link", instruction, sent);
    return {{.for_dram = sent}, {.for_dram = sent + model_.chip().dram_latency()}};
  }

  Ends execute(const Instruction& instruction, const Scope& scope, Wait wait) {
    const InstructionCost cost = checked_cost(model_, cost_of_, instruction, scope);
    Time& unit = state_.units.at(std::ranges::find(units_, cost.unit) - units_.begin());
    wait.include({.for_unit = unit});
    stall(wait);
    unit = state_.now + cost.cycles;
    record(cost.unit, instruction, unit);
    return {{.for_unit = unit}, {.for_unit = unit + cost.latency}};
  }

  // A cycle in which any unit works is compute, whatever the next instruction waits for.
  void stall(const Wait& wait) {
    const Time start = state_.now;
    const Time busy_until = units_.empty() ? 0 : std::ranges::max(state_.units);
    charge_until(std::min(busy_until, std::max(wait.for_dram, wait.for_unit)), kCompute);
    charge_until(wait.for_dram, kMemory);
    charge_until(wait.for_unit, kDependency);
    heartbeat_.add(state_.now - start);
  }

  void charge_until(Time end, int cause) {
    if (end <= state_.now) return;
    stack_.by_cause[cause] += end - state_.now;
    if (recorder_ != nullptr) recorder_->charge(cause, end - state_.now);
    state_.now = end;
  }

  void record(std::string_view unit, const Instruction& instruction, Time end) {
    if (recorder_ == nullptr || !recorder_->wants_detail()) return;
    recorder_->note(recorder_->track(std::string(unit)), 0, end - state_.now,
                    model_.instruction_set().instructions[instruction.opcode].name,
                    instruction.line);
  }

  const Model& model_;
  const CostOf& cost_of_;
  const Program& program_;
  const std::vector<std::string_view>& units_;
  double dram_bytes_per_cycle_;
  Recorder* recorder_;
  Heartbeat heartbeat_;
  State state_;
  CpiStack stack_;
};

}  // namespace
}  // namespace timing

std::string InOrderModel::describe_overlap(const Program& /*program*/) const {
  return "instructions start in order; units and transfers overlap as buffers' slots allow";
}

void InOrderModel::simulate(const Program& program, const RunOptions& options,
                            Result& result) const {
  const auto cost = [&](const Instruction& instruction, const Scope& scope) {
    return cost_of(program, instruction, scope);
  };
  run_in_order(*this, cost, program, options, result);
}

void run_in_order(const Model& model, const CostOf& cost_of, const Program& program,
                  const RunOptions& options, Result& result) {
  timing::check_in_order(model, program);
  const std::vector<std::string_view> units =
      timing::count_work(model, cost_of, program, options, result);
  const std::size_t statements = program.code.size();
  const StreamPlan plan{std::vector<Sensitivity>(statements, {.sizes = ~std::uint32_t{0}}),
                        std::vector<std::int64_t>(statements, 1)};
  const auto clock = [&](const Wave& wave, const RunOptions& how) {
    timing::InOrderCore core(model, cost_of, program, units, wave.share, how);
    StreamRunner(program.code, plan, core, how).run(wave.items.front());
    return core.drain();
  };
  result.stack = dispatch(program.code, {model.chip().cores, 1, clock}, options);
}

}  // namespace archsim
