#include "archsim/support/error.hpp"
#include "frontends/grading/judge.hpp"

namespace archsim::grading {
namespace {

// The tensor's place among those of its role, by which it is bound to an operand.
const Tensor* counterpart(const Program& program, const Tensor& tensor, const Program& in) {
  const auto is_peer = [&](const Tensor& each) {
    return each.role == tensor.role && each.home != Home::kScratch;
  };
  auto before = std::count_if(program.tensors.data(), &tensor, is_peer);
  for (const Tensor& each : in.tensors) {
    if (is_peer(each) && before-- == 0) return &each;
  }
  return nullptr;
}

// A program's tensors tell most of its op, so that is of another type than a trace's.
bool is_same_op(const OpShape& one, const OpShape& other) {
  return one.name() == other.name() && one.dimensions() == other.dimensions() &&
         one.program_fields() == other.program_fields();
}

// A program declares its own tensors. They must be the problem's: of its types, laid out as it has
// them, and no nearer to the core. A tensor of its own starts in DRAM, with no values.
void check_tensors(const Program& program, const Program& problem) {
  const auto storage = [](const Tensor& own) {
    return std::tie(own.dtype, own.batch, own.rows, own.cols, own.order, own.home, own.zeroed,
                    own.panel, own.im2col, own.by_taps, own.sparsity, own.group, own.of);
  };
  for (const Tensor& tensor : program.tensors) {
    if (tensor.home == Home::kScratch) continue;
    const Tensor* given = counterpart(program, tensor, problem);
    if (given != nullptr && storage(tensor) == storage(*given)) continue;
    const bool is_operand = given != nullptr && tensor.role != Role::kOther;
    if (!is_operand && tensor.home == Home::kDram && !tensor.zeroed && !tensor.of) continue;
    fail_at(tensor.line, "{} must be declared as 'archsim lower' declares {}", tensor.name,
            is_operand ? given->name : "a plain tensor in DRAM");
  }
}

// The problem is one op, and the student writes it in the machine's own instructions.
class ProgramJudge final : public Judge {
 public:
  using Judge::Judge;

  std::string run_reference(const SourceText* reference) override {
    const Machine machine = task().machine();
    const Trace trace = task().problem(machine);
    if (trace.ops.size() != 1 || trace.ops[0].count != 1 ||
        !std::holds_alternative<Op>(trace.ops[0].work))
      fail("its problem must be one op, such as a gemm; choose one with op = \"NAME\"");
    problem_ = kernels_of(machine, trace, trace.ops[0]).programs.front();
    if (!is_same_op(problem_.shape, std::get<Op>(trace.ops[0].work).shape))
      fail("its problem must be an op that the machine runs whole");
    return reference != nullptr ? run(*reference) : run_verified(machine, trace);
  }

  [[nodiscard]] std::string run(const SourceText& submission) const override {
    const Machine machine = task().machine();
    Trace trace = task().sealed(submission, machine);
    const std::string& name = task().part.op;
    std::erase_if(trace.ops, [&](const TraceOp& op) { return !name.empty() && op.name != name; });
    at_place({trace.file}, [&] {
      const auto* kernels = trace.ops.size() == 1
                                ? std::get_if<std::shared_ptr<const Kernels>>(&trace.ops[0].work)
                                : nullptr;
      if (kernels == nullptr || trace.ops[0].count != 1 || !trace.steps.empty())
        fail("it must have one program{}, outside any repeat",
             name.empty() ? " and nothing else" : " with name=" + name);
      for (const Program& program : (*kernels)->programs) {
        const bool is_first = &program == (*kernels)->programs.data();
        if (!is_same_op(program.shape, problem_.shape) || program.dtype != problem_.dtype ||
            program.continues == is_first) {
          fail_at(trace.ops[0].line, "this is not the problem, which is {}{} dtype={}",
                  problem_.shape.name(), problem_.shape.fields(), name_of(problem_.dtype));
        }
        check_tensors(program, problem_);
      }
    });
    return run_verified(machine, trace);
  }

 private:
  [[nodiscard]] std::string run_verified(const Machine& machine, const Trace& trace) const {
    SimulationOptions options = task().options(Engine::kStep);
    options.verify = true;
    const Simulation simulation = simulate(machine, trace, options);
    const Fault fault = simulation.verified.value_or(VerificationResult{}).fault;
    if (!fault.problem.empty())
      throw InputError("its result is wrong: " + fault.problem, {trace.file, fault.line});
    return report_of(simulation);
  }

  Program problem_;
};

}  // namespace

std::unique_ptr<Judge> make_program_judge(Task task) {
  return std::make_unique<ProgramJudge>(std::move(task));
}

}  // namespace archsim::grading
