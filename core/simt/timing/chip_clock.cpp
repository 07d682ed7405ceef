#include "core/simt/timing/chip_clock.hpp"

#include <deque>
#include <queue>

#include "core/simt/timing/thread_sm.hpp"

namespace archsim::gpu {
namespace {

class ChipClock {
 public:
  ChipClock(const Config& config, const simt::Launch& launch, const Residence& residence,
            const Census& census)
      : config_(config),
        launch_(launch),
        residence_(residence),
        census_(census),
        shared_{config, *launch.code, timed_on(config, *launch.code)} {
    const std::int64_t blocks = launch.grid.count();
    const std::int64_t traced = std::ssize(census.traces);
    count_ = std::max<std::int64_t>(
        1, std::llround(std::floor(real(traced) / real(blocks) * real(residence.sms))));
    wanted_ = ceil_div(blocks * count_, residence.sms);
    const std::int64_t taken =
        traced >= wanted_ ? wanted_ : traced / residence.resident * residence.resident;
    for (std::int64_t rank = 0; rank < taken; ++rank) queue_.push_back(&census.traces[rank]);
    if (taken == wanted_) std::ranges::sort(queue_, {}, &BlockTrace::number);
    shared_.stalls.resize(shared_.timed.size());
    shared_.next_block = [this] { return next_block(); };

    const double share = real(count_) / real(residence.sms);
    shared_.l2 = stage(config.l2_bytes_per_cycle * config.memory_share() * share);
    shared_.dram = stage(config.chip.dram_bytes_per_cycle() * config.memory_share() * share);
    // Each of the L2's units takes a turn every other cycle.
    if (census.atomic_skew > 0)
      shared_.atomics = stage(kSectorBytes * share / (2 * census.atomic_skew));
  }

  ThreadTiming run(const RunOptions& options, bool films) && {
    constexpr Recorder::Limits kFilmLimits = {
        .events = 40'000, .cycles = 4096, .grain = kNever / 2};
    Recorder recorder(kFilmLimits);
    if (films) timing_.film.emplace();
    for (std::int64_t sm = 0; sm < count_; ++sm) {
      const bool is_filmed = films && sm == 0;
      sms_.emplace_back(shared_, static_cast<int>(residence_.resident), launch_.warps(),
                        RunOptions{.skip = true,
                                   .cycles_clocked = sm == 0 ? options.cycles_clocked : nullptr,
                                   .recorder = is_filmed ? &recorder : nullptr},
                        is_filmed ? &*timing_.film : nullptr);
    }
    for (int seat = 0; seat < residence_.resident; ++seat) {
      for (ThreadSm& sm : sms_) sm.fill(seat);
    }
    run_all();
    if (films) timing_.film->recording = std::move(recorder).finish();
    timing_.stack = std::ranges::max_element(sms_, {}, &ThreadSm::now)->cycles();
    if (std::ssize(queue_) < launch_.grid.count()) extrapolate();
    enter_loads();
    return std::move(timing_);
  }

 private:
  // The first SM, as a whole wave has just been handed out.
  struct Mark {
    CpiStack stack;
    double instructions;
  };

  [[nodiscard]] SharedByThreadSms::Stage stage(double bytes_per_cycle) const {
    const double queue_cycles = real(config_.l1_queue_kib * kKib * count_) / bytes_per_cycle;
    if (queue_cycles > 0x1p40)
      fail("one transfer would take over the limit of 2^40 cycles; raise the bandwidth");
    return {kSectorBytes * kTicksPerCycle / bytes_per_cycle,
            count_ < residence_.sms ? std::llround(queue_cycles * kTicksPerCycle) : 0,
            std::llround(queue_cycles)};
  }

  const BlockTrace* next_block() {
    if (handed_ == std::ssize(queue_)) return nullptr;
    const BlockTrace* block = queue_[handed_++];
    instructions_ += real(block->instructions);
    if (handed_ % residence_.resident == 0)
      marks_.push_back({sms_.front().cycles(), instructions_});
    return block;
  }

  // The SM that is furthest behind goes next, and passes the others by less than any link's
  // latency.
  void run_all() {
    constexpr Time kSlack = 16;
    std::priority_queue<std::pair<Time, std::size_t>, std::vector<std::pair<Time, std::size_t>>,
                        std::greater<>>
        order;
    for (std::size_t sm = 0; sm < sms_.size(); ++sm) order.emplace(0, sm);
    while (!order.empty()) {
      const std::size_t sm = order.top().second;
      order.pop();
      if (sms_[sm].run_past(order.empty() ? kNever : order.top().first + kSlack))
        order.emplace(sms_[sm].now(), sm);
    }
  }

  // The work that was not clocked goes at the pace of the later waves, or of all if they are few.
  void extrapolate() {
    Mark pace{timing_.stack, instructions_};
    if (std::ssize(queue_) < wanted_ && marks_.size() >= 4) {
      const Mark& from = marks_[marks_.size() / 4];
      pace = {marks_.back().stack.since(from.stack),
              marks_.back().instructions - from.instructions};
    }
    const double times =
        (census_.instructions_a_block * real(wanted_) - instructions_) / pace.instructions;
    const auto extend = [&](Count& whole, Count part) {
      whole = times >= 0 ? whole + part.scaled_by(times)
                         : whole - std::min(whole, part.scaled_by(-times));
    };
    for (int cause = 0; cause < CpiStack::kMaxCauses; ++cause)
      extend(timing_.stack.by_cause[cause], pace.stack.by_cause[cause]);
    extend(timing_.stack.issued, pace.stack.issued);
    timing_.stack.exact = false;
  }

  void enter_loads() {
    const double scale = census_.instructions_a_block * real(launch_.grid.count()) / instructions_;
    for (const auto& stalls : shared_.stalls)
      std::ranges::transform(stalls, timing_.stalls.emplace_back().begin(),
                             [&](std::int64_t cycles) { return scale * real(cycles); });
    const double of_all_sms = scale / real(config_.sms()) / timing_.stack.cycles().real();
    const auto load = [&](const SharedByThreadSms::Stage& link) {
      return link.busy / kTicksPerCycle * scale * real(count_) / real(residence_.sms) /
             timing_.stack.cycles().real();
    };
    double issued = 0;
    double fetching = 0;
    for (ThreadSm& sm : sms_) {
      issued += sm.cycles().issued.real();
      fetching += real(sm.fetch_cycles());
    }
    const double pipe =
        real(*std::max_element(shared_.busy.begin(), shared_.busy.begin() + kIssueOnly));
    timing_.loads = {issued * of_all_sms / real(config_.schedulers),
                     pipe * of_all_sms / real(config_.schedulers),
                     real(shared_.busy[kSharedUnit]) * of_all_sms,
                     load(shared_.l2),
                     load(shared_.dram),
                     load(shared_.atomics),
                     fetching * of_all_sms};
    timing_.resident_warps =
        real(shared_.warp_cycles) * of_all_sms * real(config_.sms()) / real(residence_.sms);
    timing_.blocks_clocked = std::ssize(queue_);
  }

  const Config& config_;
  const simt::Launch& launch_;
  const Residence& residence_;
  const Census& census_;
  SharedByThreadSms shared_;
  std::int64_t count_ = 1;   // the SMs that are clocked
  std::int64_t wanted_ = 0;  // the blocks that they would run
  std::vector<const BlockTrace*> queue_;
  std::int64_t handed_ = 0;
  double instructions_ = 0;
  std::vector<Mark> marks_;
  std::deque<ThreadSm> sms_;
  ThreadTiming timing_;
};

}  // namespace

ThreadTiming clock_blocks(const Config& config, const simt::Launch& launch,
                          const Residence& residence, const Census& census,
                          const RunOptions& options, bool films) {
  return ChipClock(config, launch, residence, census).run(options, films);
}

}  // namespace archsim::gpu
