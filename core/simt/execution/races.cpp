#include "core/simt/execution/races.hpp"

#include <algorithm>
#include <bit>

namespace archsim::simt {
namespace {

bool may_write_before_barrier(const Code& code, int from) {
  std::vector<bool> seen(code.instructions.size());
  for (std::vector<int> starts = {from}; !starts.empty();) {
    int pc = starts.back();
    for (starts.pop_back(); pc < std::ssize(seen) && !seen[pc]; ++pc) {
      seen[pc] = true;
      const Instruction& own = code.instructions[pc];
      const bool writes =
          is_access(own.kind) && own.kind != Kind::kLoad && own.kind != Kind::kMatrixLoad;
      if (own.kind == Kind::kCopy || (writes && own.space != Space::kGlobal)) return true;
      if (own.kind == Kind::kBranch) starts.push_back(own.target);
      if (own.kind >= Kind::kBranch && !own.is_guarded()) break;
    }
  }
  return false;
}

}  // namespace

bool RaceFinder::pass_barrier(int pc) {
  ++epoch_;
  const auto [known, is_new] = may_write_from_.try_emplace(pc);
  if (is_new) known->second = may_write_before_barrier(code_, pc);
  return known->second;
}

RaceFinder::RaceFinder(const Code& code, std::int64_t shared_bytes) : code_(code) {
  for (const Instruction& own : code.instructions) {
    const bool may_be_shared = own.space == Space::kShared || own.space == Space::kGeneric;
    if (own.kind >= Kind::kLoad && own.kind <= Kind::kAtomic && may_be_shared)
      cell_bytes_ = std::min(cell_bytes_, bytes_in(own.type));
  }
  cells_.resize(shared_bytes / cell_bytes_ + 1);
}

std::optional<RaceFinder::Access> RaceFinder::enter(const Access& access, std::int64_t offset,
                                                    int bytes, bool changes) {
  const Mask own = Mask{1} << access.thread / kLanes;
  for (std::int64_t at = offset / cell_bytes_; at * cell_bytes_ < offset + bytes; ++at) {
    Cell& cell = cells_[at];
    if (std::exchange(cell.epoch, epoch_) != epoch_) cell.warps = {};
    for (const Use earlier : {kWrite, kAtomic, kRead}) {
      if ((cell.warps[earlier] & ~own) == 0) continue;
      const bool is_harmless = earlier == access.use ? earlier != kWrite || !changes
                                                     : access.use == kRead && earlier == kWrite &&
                                                           (cell.warps[kWrite] & own) != 0;
      if (is_harmless) continue;
      const auto [thread, pc] =
          cell.firsts[earlier]
                     [cell.firsts[earlier][0].first / kLanes == access.thread / kLanes ? 1 : 0];
      return Access{earlier, thread, pc};
    }
    Mask& warps = cell.warps[access.use];
    if ((warps & own) == 0)
      cell.firsts[access.use][warps == 0 ? 0 : 1] = {access.thread, access.pc};
    warps |= own;
  }
  return {};
}

}  // namespace archsim::simt
