#include "core/simt/timing/thread_sm.hpp"

#include <cmath>
#include <stdexcept>

namespace archsim::gpu {
namespace {

using simt::Kind;

simt::Stall stall_for(int cause) {
  if (cause == kMemory) return simt::kOnMemory;
  if (cause == kSharedMemory) return simt::kOnShared;
  return cause == kSync ? simt::kOnSync : simt::kOnDependency;
}

}  // namespace

Time SharedByThreadSms::Stage::send(Time ready, double sectors) {
  const Ticks before = std::llrint(busy);
  busy += sectors * ticks_a_sector;
  return link.send(ready, std::llrint(busy) - before, credit);
}

ThreadSm::ThreadSm(SharedByThreadSms& shared, int seats, int block_warps, const RunOptions& options,
                   simt::ThreadFilm* film)
    : IssueStage(shared.config, seats * block_warps, 0, options),
      shared_(shared),
      config_(shared.config),
      block_warps_(block_warps),
      places_(shared.code.narrow_registers + shared.code.wide_registers + 1),
      recorder_(options.recorder),
      film_(film),
      port_{kSectorBytes * kTicksPerCycle / config_.l2_port_bytes_per_cycle, 0,
            std::llround(real(config_.l1_queue_kib * kKib) / config_.l2_port_bytes_per_cycle)},
      code_(config_, shared.timed.back().code_line + 1),
      threads_(warps_),
      seats_(seats),
      registers_(static_cast<std::size_t>(warps_) * places_) {
  for (WarpState& warp : state_.warps) warp = {.ready = kNever, .cause = kSync};
}

const CpiStack& ThreadSm::cycles() {
  settle_stack();
  return stack_;
}

void ThreadSm::fill(int seat) {
  const BlockTrace* block = shared_.next_block();
  if (block == nullptr) return;
  ++busy_seats_;
  seats_[seat] = {block_warps_, 0};
  for (int own = 0; own < block_warps_; ++own) {
    const auto& [runs, accesses, splits] = block->warps[own];
    const int warp = seat * block_warps_ + own;
    threads_[warp] = {runs.data(),
                      runs.data() + runs.size(),
                      accesses.data(),
                      accesses.data() + accesses.size(),
                      0,
                      state_.now};
    state_.warps[warp] = {};
    shared_.warp_cycles -= state_.now;
    fetch(warp, state_.now + (state_.now > 0 ? config_.block_start_latency : 0), kSync);
  }
  released_ = true;
}

bool ThreadSm::run_past(Time limit) {
  while (busy_seats_ > 0) {
    if (state_.now > limit) return true;
    clock();
  }
  drain();
  return false;
}

void ThreadSm::watch_charge(int cause, Time cycles) {
  if (recorder_ != nullptr) recorder_->charge(cause, cycles);
}

void ThreadSm::report_deadlock() { throw std::logic_error("a traced block does not end"); }

void ThreadSm::note_issue(int warp, const Timed::Piece& piece) {
  Thread& thread = threads_[warp];
  const WarpState& state = state_.warps[warp];
  const Time ready = std::max(thread.operands_ready, thread.since);
  auto& stalls = shared_.stalls[thread.pc];
  stalls[stall_for(state.cause)] += ready - thread.since;
  const bool is_queued = piece.unit == kGlobalUnit && state_.memory.global_open > ready;
  const simt::Stall unit = piece.unit < kSharedUnit ? simt::kOnPipe : simt::kOnShared;
  stalls[is_queued ? simt::kOnMemory : unit] += state_.now - ready;
  if (recorder_ != nullptr && recorder_->wants_detail()) {
    constexpr std::array<std::string_view, simt::kStallCount> kWaits = {
        "wait: memory", "wait: shared", "wait: dependency", "wait: sync", "wait: pipe"};
    const int track = recorder_->track(fmt::format("warp {}", warp));
    recorder_->note(track, thread.since - state_.now, ready - state_.now,
                    kWaits[stall_for(state.cause)]);
    recorder_->note(track, ready - state_.now, 0, kWaits[is_queued ? simt::kOnMemory : unit]);
    film_->issues.push_back({state_.now, warp, thread.pc, thread.run->lanes});
  }
  thread.since = state_.now + 1;
}

void ThreadSm::issue(int warp, SchedulerState& scheduler) {
  const Time now = state_.now;
  Thread& thread = threads_[warp];
  WarpState& state = state_.warps[warp];
  const Timed& timed = shared_.timed[thread.pc];
  const Timed::Piece& piece = state.piece == 0 ? timed.first : timed.rest;
  ++work_;
  note_issue(warp, piece);
  Wait result{now + piece.latency, kDependency};
  bool has_more = ++state.piece < timed.slots;
  if (is_access(timed.kind) && timed.slots > 0) {
    result = access(*thread.access++, timed);
    has_more = thread.access != thread.accesses_end && thread.access->is_extra;
  } else if (piece.unit == kSharedUnit) {
    result = {MemoryPath::pass_unit(state_.memory, now, piece.interval) + piece.latency,
              kSharedMemory};
    shared_.busy[kSharedUnit] += piece.interval;
  } else {
    scheduler.unit_free[piece.unit] = now + piece.interval;
    shared_.busy[piece.unit] += piece.interval;
  }
  for (const int place : timed.writes) scoreboard(warp)[place].extend(result);
  if (timed.kind == Kind::kCopy) state.copies[0] = std::max(state.copies[0], result.until);
  if (!has_more) {
    complete(warp, timed);
    return;
  }
  state.ready =
      now + (timed.first.unit == kSpecialUnit && state.piece == 1 ? piece.latency : timed.gap);
  thread.operands_ready = state.ready;
  state.cause = kDependency;
  state.unit = timed.rest.unit;
}

// A store's result is when it has gone.
Wait ThreadSm::access(const Served& served, const Timed& timed) {
  const Time now = state_.now;
  if (served.cycles == 0) return {now + 1, kDependency};
  // What a load misses is first written to L1's banks, a line in each pass, and then read from
  // them.
  const bool fills = timed.kind == Kind::kLoad && !config_.chip.ideal;
  const Time held =
      served.cycles + (fills ? ceil_div(served.l2_sectors, kBanks * kBankBytes / kSectorBytes) *
                                   ceil_div(kLanes, config_.load_store_lanes)
                             : 0);
  const Time leaves = MemoryPath::pass_unit(state_.memory, now, held);
  shared_.busy[kSharedUnit] += held;
  if (served.space == simt::Space::kShared) {
    state_.results_end = std::max(state_.results_end, leaves);
    return {leaves + config_.shared_latency, kSharedMemory};
  }
  if (served.l2_sectors == 0 || config_.chip.ideal)
    return {leaves + config_.l1_latency, config_.chip.ideal ? kDependency : kMemory};

  const auto send = [&](SharedByThreadSms::Stage& stage, double sectors) {
    const Time done = stage.send(leaves, sectors);
    state_.memory.global_open = std::max(state_.memory.global_open, done - stage.backlog);
    return done;
  };
  const bool is_awaited = !served.is_write || !timed.writes.empty();
  Time done =
      std::max(send(port_, served.l2_sectors),
               send(shared_.l2, served.l2_sectors * (served.is_write ? config_.l2_store_cost : 1)));
  if (served.turns > 0) done = std::max(done, send(shared_.atomics, served.turns));
  if (is_awaited) done += config_.l2_latency;
  if (served.dram_sectors > 0)
    done = std::max(done, send(shared_.dram, served.dram_sectors) +
                              (is_awaited ? config_.chip.dram_latency() : 0));
  state_.memory_end = std::max(state_.memory_end, done);
  return {done, kMemory};
}

bool ThreadSm::step(int warp) {
  Thread& thread = threads_[warp];
  if (++thread.pc != thread.run->end) return false;
  if (++thread.run == thread.end) return false;
  return std::exchange(thread.pc, thread.run->begin) != thread.run->begin;
}

void ThreadSm::complete(int warp, const Timed& timed) {
  WarpState& state = state_.warps[warp];
  const int seat = warp / block_warps_;
  state.piece = 0;
  if (timed.kind == Kind::kCommitCopies) {
    state.copies[state.copies.size() - 2] =
        std::max(state.copies[state.copies.size() - 2], state.copies.back());
    std::ranges::rotate(state.copies, state.copies.end() - 1);
    state.copies[0] = 0;
  }
  Thread& thread = threads_[warp];
  const int pc = thread.pc;
  const bool waits = pc + 1 == thread.run->end && thread.run->is_at_barrier;
  const bool jumps = step(warp);
  if (!waits && thread.run != thread.end) {
    fetch(warp, state_.now + (jumps ? config_.branch_latency : 1), kDependency);
    return;
  }
  state.ready = kNever;
  state.cause = kSync;
  if (waits) {
    thread.barrier = pc;
    ++seats_[seat].waiting;
  } else {
    --seats_[seat].running;
    shared_.warp_cycles += state_.now + 1;
  }
  if (seats_[seat].waiting == seats_[seat].running) release(seat);
}

void ThreadSm::release(int seat) {
  released_ = true;
  if (seats_[seat].running == 0) {
    --busy_seats_;
    fill(seat);
    return;
  }
  seats_[seat].waiting = 0;
  Time until = state_.now + config_.barrier_latency;
  for (int warp = seat * block_warps_; warp < (seat + 1) * block_warps_; ++warp) {
    Thread& thread = threads_[warp];
    if (thread.barrier < 0) continue;
    if (recorder_ != nullptr && recorder_->wants_detail())
      recorder_->note(recorder_->track(fmt::format("warp {}", warp)), thread.since - state_.now,
                      until - state_.now, "wait: sync");
    shared_.stalls[std::exchange(thread.barrier, -1)][simt::kOnSync] +=
        until - std::exchange(thread.since, until);
    fetch(warp, until++, kSync);  // they are woken one a cycle
  }
}

// A library's routine can span several lines.
Time ThreadSm::code_arrives(int pc) {
  const int last = shared_.timed[pc].code_line;
  Time arrives = 0;
  for (int line = pc == 0 ? 0 : std::min(shared_.timed[pc - 1].code_line + 1, last); line <= last;
       ++line)
    arrives = std::max(arrives, code_.fetch(line, state_.now));
  return arrives;
}

// What has been folded away takes no slot, and only passes a wait on.
void ThreadSm::fetch(int warp, Time earliest, int cause) {
  WarpState& state = state_.warps[warp];
  Wait* registers = scoreboard(warp);
  for (;; step(warp)) {
    const int pc = threads_[warp].pc;
    const Timed& timed = shared_.timed[pc];
    Wait wait;
    for (const int place : timed.reads) wait.extend(registers[place]);
    // The last before a barrier stays, so that the warp can wait after it.
    const Run& run = *threads_[warp].run;
    if (timed.slots == 0 && (pc + 1 < run.end || !run.is_at_barrier)) {
      for (const int place : timed.writes) registers[place].extend(wait);
      continue;
    }
    if (timed.kind == Kind::kAwaitCopies) {
      const auto pending = std::min<std::ptrdiff_t>(shared_.code.instructions[pc].option + 1,
                                                    std::ssize(state.copies) - 1);
      wait.extend({*std::max_element(state.copies.begin() + pending, state.copies.end()), kMemory});
    }
    if (timed.kind == Kind::kBranch || timed.kind == Kind::kExit)
      wait.until += std::max<Time>(0, config_.branch_latency - config_.fma_latency);
    wait.extend({earliest, cause});
    threads_[warp].operands_ready = wait.until;
    state.ready = code_.can_miss() ? std::max(wait.until, code_arrives(pc)) : wait.until;
    state.cause = wait.cause;
    state.unit = timed.first.unit;
    return;
  }
}

}  // namespace archsim::gpu
