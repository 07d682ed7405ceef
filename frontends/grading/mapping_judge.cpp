#include "archsim/support/error.hpp"
#include "core/runner/architectures.hpp"
#include "frontends/grading/judge.hpp"

namespace archsim::grading {
namespace {

// The student hands in a trace. All that is taken from it is the mapping of each op.
class MappingJudge final : public Judge {
 public:
  using Judge::Judge;

  std::string run_reference(const SourceText* reference) override {
    if (task().machine().architecture->name != "spatial")
      fail("only a spatial machine takes mappings");
    return run_mapped(reference);
  }
  [[nodiscard]] std::string run(const SourceText& submission) const override {
    return run_mapped(&submission);
  }

 private:
  static std::string mapping_for(const TraceOp& wanted, const Trace& given) {
    const auto found = std::ranges::find(given.ops, wanted.name, &TraceOp::name);
    if (found == given.ops.end() || !std::holds_alternative<Op>(found->work))
      throw InputError(fmt::format("it has no op with name={}", wanted.name), {given.file});
    const Op& op = std::get<Op>(found->work);
    const OpShape& shape = std::get<Op>(wanted.work).shape;
    const Place place{given.file, found->line};
    if (op.shape != shape)
      throw InputError(
          fmt::format("this is not the problem, which is {}{}", shape.name(), shape.fields()),
          place);
    if (trim(op.hints->mapping).empty())
      throw InputError("this op has no mapping of your own", place);
    return op.hints->mapping;
  }

  // Without a source, the mapper finds them.
  [[nodiscard]] std::string run_mapped(const SourceText* source) const {
    const Machine machine = task().machine();
    Trace trace = task().problem(machine);
    const std::optional<Trace> given =
        source != nullptr ? std::optional(task().sealed(*source, machine)) : std::nullopt;
    for (TraceOp& each : trace.ops) {
      Op* op = std::get_if<Op>(&each.work);
      if (op == nullptr) fail("its problem may have only ops such as gemm and conv");
      Hints hints = *op->hints;
      hints.mapping = given ? mapping_for(each, *given) : "";
      op->hints = SharedHints(hints);
      if (given) each.line = std::ranges::find(given->ops, each.name, &TraceOp::name)->line;
    }
    if (given) trace.file = given->file;
    return report_of(simulate(machine, trace, task().options(Engine::kFast)));
  }
};

}  // namespace

std::unique_ptr<Judge> make_mapping_judge(Task task) {
  return std::make_unique<MappingJudge>(std::move(task));
}

}  // namespace archsim::grading
