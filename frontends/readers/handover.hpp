#pragma once

#include "archsim/graph/trace.hpp"

namespace archsim {

// A tensor with home=fused costs nothing, so this throws unless the op `before`, which may be null,
// really leaves it in registers.
void check_handover(const Program& program, const TraceOp* before);

}  // namespace archsim
