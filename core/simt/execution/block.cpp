#include "core/simt/execution/block.hpp"

#include <algorithm>

#include "core/simt/assembler/assembler.hpp"
#include "core/simt/execution/printing.hpp"

namespace archsim::simt {
namespace {

// A turn has this many instructions, and an access to global memory counts for more.
constexpr int kTurn = 256;
constexpr int kGlobalWeight = 12;
// By then a block is only going round its loops again.
constexpr std::int64_t kRaceInstructions = 1 << 17;

}  // namespace

Block::Block(const Launch& launch, DeviceMemory& device, Observer& observer, std::string& output)
    : launch_(launch),
      code_(*launch.code),
      observer_(observer),
      output_(output),
      memory_(launch, device, observer),
      warps_(launch.warps(), Warp(code_)),
      thread_indices_(warps_.size()) {
  for (int thread = 0; thread < launch.warps() * kLanes; ++thread) {
    warps_[thread / kLanes].number = thread / kLanes;
    for (int axis = 0; axis < 3; ++axis)
      thread_indices_[thread / kLanes][axis][thread % kLanes] = launch.block.index(thread, axis);
  }
}

void Block::start(std::int64_t number, bool finds_races) {
  number_ = number;
  executed_ = waiting_ = 0;
  running_ = launch_.warps();
  exits_.clear();
  memory_.start(number, finds_races);
  for (Warp& warp : warps_) {
    warp.live =
        kAllLanes >> std::max<std::int64_t>(0, (warp.number + 1) * kLanes - launch_.block.count());
    warp.stack = {{0, warp.live, static_cast<int>(code_.instructions.size())}};
    warp.is_waiting = false;
    warp.executed = 0;
    warp.local.assign(kLanes * code_.local_bytes, 0);
  }
}

std::int64_t Block::take_turns() {
  const std::int64_t before = executed_;
  for (Warp& warp : warps_) take_turn(warp);
  if (running_ > 0 && waiting_ == running_) release();
  if (executed_ > kRaceInstructions) memory_.stop_finding_races();
  return executed_ - before;
}

void Block::take_turn(Warp& warp) {
  for (int turn = kTurn; warp.live != 0 && !warp.is_waiting;) {
    Warp::Path& top = warp.stack.back();
    top.lanes &= warp.live;
    if (top.lanes == 0 || top.pc == top.rejoin) {
      warp.stack.pop_back();
    } else if (top.at_barrier) {
      arrive(warp);
    } else if (executed_ > kMaxInstructions) {
      memory_.fault(
          top.pc, warp.number * kLanes + std::countr_zero(top.lanes),
          "is in a loop with no end: its block has run over the limit of 2^26 warp instructions");
    } else if (turn > 0) {
      run_straight(warp, turn);
    } else {
      return;
    }
  }
}

void Block::run_straight(Warp& warp, int& turn) {
  Warp::Path& top = warp.stack.back();
  const int begin = top.pc;
  int pc = begin;
  Mask lanes = 0;
  const Instruction* own = nullptr;
  do {
    own = &code_.instructions[pc++];
    lanes = top.lanes;
    if (own->is_guarded())
      lanes &= warp.registers.true_lanes(own->guard) ^ (own->guard_is_negated ? kAllLanes : 0);
    if (own->kind == Kind::kCompute) {
      own->step(*own, warp.registers, lanes);
    } else if (own->kind < Kind::kBranch) {
      execute(warp, pc - 1, lanes);
      turn -= own->space == Space::kGlobal ? kGlobalWeight : 0;
    }
  } while (--turn > 0 && own->kind < Kind::kBranch && pc != top.rejoin);
  observer_.ran(warp.number, begin, pc, top.lanes);
  executed_ += pc - begin;
  warp.executed += pc - begin;
  top.pc = pc;
  if (own->kind == Kind::kBranch) branch(warp, pc - 1, lanes);
  if (own->kind == Kind::kExit) leave(warp, pc - 1, lanes);
  if (own->kind != Kind::kBarrier) return;
  top.pc = pc - 1;
  top.at_barrier = true;
}

void Block::execute(Warp& warp, int pc, Mask lanes) {
  const Instruction& own = code_.instructions[pc];
  if (is_access(own.kind)) {
    memory_.access(warp, pc, lanes);
  } else if (own.kind == Kind::kSpecial) {
    read_special(warp, own, lanes);
  } else if (own.kind == Kind::kPrint) {
    print(warp, pc, lanes);
  } else if (own.kind == Kind::kTrap && lanes != 0) {
    const int lane = std::countr_zero(lanes);
    const ReadBytes read = [&](std::uint64_t address, int bytes) {
      return memory_.read(warp, pc, lane, address, bytes);
    };
    memory_.fault(pc, warp.number * kLanes + lane,
                  own.sources.empty()
                      ? "traps"
                      : "fails the assertion " +
                            quote(string_at(read, warp.registers.get(own.sources[0], lane))));
  }
}

// The clock counts the warp's own instructions, as values are computed before any time is known.
void Block::read_special(Warp& warp, const Instruction& own, Mask lanes) const {
  const int axis = own.option % 3;
  Lanes<std::uint32_t> values = thread_indices_[warp.number][axis];
  if (own.option >= kNtid && own.option < kCtaid) values.fill(launch_.block.sizes[axis]);
  if (own.option >= kCtaid && own.option < kNctaid) values.fill(launch_.grid.index(number_, axis));
  if (own.option >= kNctaid && own.option < kLaneId) values.fill(launch_.grid.sizes[axis]);
  if (own.option == kLaneId) for_each_lane(kAllLanes, [&](int lane) { values[lane] = lane; });
  if (own.option == kWarpId) values.fill(warp.number);
  if (own.option == kDynamicShared) values.fill(launch_.dynamic_shared_bytes);
  if (own.option == kClock) values.fill(warp.executed);
  warp.registers.write(own.results[0], values, lanes);
}

void Block::print(Warp& warp, int pc, Mask lanes) {
  constexpr std::size_t kMostBytes = 1 << 24;
  const Instruction& own = code_.instructions[pc];
  for_each_lane(lanes, [&](int lane) {
    const ReadBytes read = [&](std::uint64_t address, int bytes) {
      return memory_.read(warp, pc, lane, address, bytes);
    };
    output_ += printed(read, warp.registers.get(own.sources[0], lane),
                       warp.registers.get(own.sources[1], lane));
    if (output_.size() > kMostBytes)
      memory_.fault(pc, warp.number * kLanes + lane, "prints past the kernel's limit of 16 MiB");
  });
}

void Block::branch(Warp& warp, int pc, Mask taken) {
  const Instruction& own = code_.instructions[pc];
  Warp::Path& top = warp.stack.back();
  if (taken == top.lanes) top.pc = own.target;
  if (taken == top.lanes || taken == 0) return;
  observer_.split(warp.number, pc);
  const Mask others = top.lanes & ~taken;
  top.pc = own.rejoin;
  if (top.pc == top.rejoin) warp.stack.pop_back();
  if (own.target != own.rejoin) warp.stack.push_back({own.target, taken, own.rejoin});
  if (pc + 1 != own.rejoin) warp.stack.push_back({pc + 1, others, own.rejoin});
}

void Block::leave(Warp& warp, int pc, Mask lanes) {
  if (lanes == 0) return;
  if (lanes != warp.stack.back().lanes) observer_.split(warp.number, pc);
  exits_.try_emplace(pc, warp.number * kLanes + std::countr_zero(lanes));
  warp.live &= ~lanes;
  if (warp.live == 0) --running_;
}

// The other sides of its branches run first, as they may exit or come to this barrier too.
void Block::arrive(Warp& warp) {
  const int barrier = warp.stack.back().pc;
  Mask arrived = 0;
  Mask above = 0;
  for (auto path = warp.stack.rbegin(); path != warp.stack.rend(); ++path) {
    const Mask lanes = path->lanes & warp.live;
    if (path->at_barrier && path->pc == barrier) arrived |= lanes;
    if (!path->at_barrier && lanes != 0 && (lanes & above) == 0) {
      std::rotate(warp.stack.rbegin(), path, path + 1);
      return;
    }
    above |= lanes;
  }
  if (arrived != warp.live) {
    memory_.fault(barrier, warp.number * kLanes + std::countr_zero(warp.live & ~arrived),
                  "does not reach this barrier, and other threads of its warp do");
  }
  observer_.waits(warp.number);
  warp.is_waiting = true;
  ++waiting_;
}

// As on the chip, threads that returned early are not waited for. Those that went round the barrier
// and on to the code beyond it are a fault.
void Block::check_exits(int barrier) {
  for (const auto& [pc, thread] : exits_) {
    if (!harmless_exits_.emplace(barrier, pc).second) continue;
    if (leads_to(code_, barrier, pc) && !leads_to(code_, pc, barrier))
      memory_.fault(barrier, thread,
                    "does not reach this barrier, and other threads of its block do");
  }
}

void Block::release() {
  const int barrier = std::ranges::find_if(warps_, &Warp::is_waiting)->stack.back().pc;
  const Instruction& own = code_.instructions[barrier];
  check_exits(barrier);
  std::uint32_t ayes = 0;
  std::uint32_t threads = 0;
  for (Warp& warp : warps_) {
    if (!warp.is_waiting) continue;
    if (const int other = warp.stack.back().pc; other != barrier) {
      memory_.fault(barrier, warp.number * kLanes + std::countr_zero(warp.live),
                    fmt::format("does not reach this barrier: it waits at the one on line {}",
                                code_.lines[code_.instructions[other].line].line));
    }
    threads += std::popcount(warp.live);
    if (!own.results.empty())
      ayes += std::popcount(warp.live & warp.registers.true_lanes(own.sources[0]));
  }
  // By `option`: the count, all, or any.
  const std::array<std::uint32_t, 3> outcomes = {ayes, ayes == threads ? 1U : 0U,
                                                 std::min(ayes, 1U)};
  for (Warp& warp : warps_) {
    if (!std::exchange(warp.is_waiting, false)) continue;
    for (Warp::Path& path : warp.stack) path.pc += std::exchange(path.at_barrier, false) ? 1 : 0;
    if (!own.results.empty())
      for_each_lane(warp.live, [&](int lane) {
        warp.registers.set(own.results[0], lane, outcomes[own.option]);
      });
  }
  waiting_ = 0;
  memory_.pass_barrier(barrier + 1);
}

void run_for_values(const Launch& launch, DeviceMemory& device) {
  Unobserved nobody;
  std::string printed;
  device.set_parameters(launch.parameters);
  Block block(launch, device, nobody, printed);
  for (std::int64_t number = 0; number < launch.grid.count(); ++number) {
    for (block.start(number, false); !block.is_done();) block.take_turns();
  }
}

}  // namespace archsim::simt
