#include "frontends/readers/handover.hpp"

#include "archsim/program/fusion.hpp"
#include "archsim/support/error.hpp"

namespace archsim {
namespace {

// Null unless it is a product, or is itself fused to one.
const OpShape* shape_in_registers(const TraceOp* op) {
  if (op == nullptr || std::holds_alternative<Transfer>(op->work) || op->launch() != nullptr)
    return nullptr;
  if (const Op* portable = std::get_if<Op>(&op->work))
    return portable->shape.traits().has_epilogue || op->wiring.fuse ? &portable->shape : nullptr;
  const Program& last = std::get<std::shared_ptr<const Kernels>>(op->work)->programs.back();
  return last.shape.work().macs > 0 || is_fused(last) ? &last.shape : nullptr;
}

std::string obstacle_to(const Tensor& tensor, const Program& program, const TraceOp* before) {
  const OpShape* given = shape_in_registers(before);
  if (given == nullptr) return "no product comes just before this program";
  if (program.shape.work().macs > 0) return "this program is not elementwise";
  if (tensor.role == Role::kB)
    return "only its first input and its result can be in a product's registers";
  const Dimensions sizes = given->dimensions();
  const Count elements = Count(sizes.batch) * sizes.m * sizes.n;
  if (Count(tensor.stored_elements()) <= elements) return {};
  return fmt::format("it has {} elements, and the op before it gives {}", tensor.stored_elements(),
                     elements.text());
}

}  // namespace

void check_handover(const Program& program, const TraceOp* before) {
  for (const Tensor& tensor : program.tensors) {
    if (tensor.home != Home::kFused) continue;
    const std::string obstacle = obstacle_to(tensor, program, before);
    if (!obstacle.empty())
      fail_at(tensor.line, "{} cannot have home=fused: {}", tensor.name, obstacle);
  }
}

}  // namespace archsim
