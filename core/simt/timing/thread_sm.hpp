#pragma once

#include <functional>

#include "core/models/gpu/issue_stage.hpp"
#include "core/simt/execution/profile.hpp"
#include "core/simt/timing/block_trace.hpp"
#include "core/simt/timing/instruction_cache.hpp"
#include "core/simt/timing/pipes.hpp"

namespace archsim::gpu {

// What the SMs that are clocked have in common.
struct SharedByThreadSms {
  // One link, or their part of it.
  struct Stage {
    // Returns when the last of so many sectors has gone.
    Time send(Time ready, double sectors);

    double ticks_a_sector = 0;
    Ticks credit = 0;  // for bursts, on time that the other SMs leave
    Time backlog = 0;  // that fills an SM's queue
    Link link = {};
    double busy = 0;  // ticks in all
  };

  const Config& config;
  const simt::Code& code;
  std::vector<Timed> timed;
  std::function<const BlockTrace*()> next_block = {};  // null when none is left
  Stage l2 = {};
  Stage dram = {};
  Stage atomics = {};
  std::vector<std::array<std::int64_t, simt::kStallCount>> stalls = {};  // by instruction
  std::array<std::int64_t, kUnitCount> busy{};  // cycles of each kind of unit
  std::int64_t warp_cycles = 0;
};

// An SM that clocks the traces of CUDA blocks, and takes another whenever one ends.
class ThreadSm final : IssueStage<ThreadSm> {
  friend IssueStage<ThreadSm>;

 public:
  ThreadSm(SharedByThreadSms& shared, int seats, int block_warps, const RunOptions& options,
           simt::ThreadFilm* film);

  [[nodiscard]] Time now() const { return state_.now; }
  [[nodiscard]] Time fetch_cycles() const { return code_.busy_cycles(); }
  const CpiStack& cycles();
  void fill(int seat);
  // Returns false once it has ended.
  bool run_past(Time limit);

 private:
  struct Thread {
    const Run* run = nullptr;
    const Run* end = nullptr;
    const Served* access = nullptr;
    const Served* accesses_end = nullptr;
    int pc = 0;
    Time since = 0;    // it has been at this piece
    int barrier = -1;  // at which it waits
    Time operands_ready = 0;
  };
  struct Seat {
    int running = 0;
    int waiting = 0;
  };

  void issue(int warp, SchedulerState& scheduler);
  void begin_streak(int /*scheduler*/, int /*warp*/, const std::array<Time, kUnitCount>& /*open*/) {
  }
  void end_streak(int /*scheduler*/, Time /*end*/) {}
  void watch_charge(int cause, Time cycles);
  [[noreturn]] static void report_deadlock();

  void note_issue(int warp, const Timed::Piece& piece);
  Wait access(const Served& served, const Timed& timed);
  void complete(int warp, const Timed& timed);
  // Moves on to the warp's next instruction. Returns whether that does not follow in the code.
  bool step(int warp);
  void fetch(int warp, Time earliest, int cause);
  Time code_arrives(int pc);
  void release(int seat);
  Wait* scoreboard(int warp) { return &registers_[static_cast<std::size_t>(warp) * places_]; }

  SharedByThreadSms& shared_;
  const Config& config_;
  int block_warps_;
  int places_;
  Recorder* recorder_;
  simt::ThreadFilm* film_;
  SharedByThreadSms::Stage port_;
  InstructionCache code_;
  std::vector<Thread> threads_;
  std::vector<Seat> seats_;
  std::vector<Wait> registers_;
  int busy_seats_ = 0;
};

}  // namespace archsim::gpu
