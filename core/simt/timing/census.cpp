#include "core/simt/timing/census.hpp"

#include <algorithm>
#include <deque>
#include <set>
#include <unordered_set>

#include "archsim/support/math.hpp"
#include "core/simt/execution/block.hpp"
#include "core/simt/timing/memory_side.hpp"
#include "core/simt/timing/sample.hpp"

namespace archsim::gpu {
namespace {

// These are in warp instructions. All the SMs run for at least the first, and go on to the end of
// a grid that looks to be within the second.
constexpr std::int64_t kLeastOnAllSms = 2'000'000;
constexpr std::int64_t kMostOnAllSms = 16'000'000;
constexpr std::int64_t kSampled = 1'500'000;
constexpr std::int64_t kMostClocked = 1 << 27;
constexpr std::int64_t kMostRun = std::int64_t{1} << 34;
constexpr std::int64_t kMostSampledBlocks = 8192;
// Races are looked for in this many blocks, and then in those of the sample.
constexpr std::int64_t kRaceBlocks = 256;

// A place for one block on an SM.
class Seat final : public simt::Observer {
 public:
  Seat(const simt::Launch& launch, simt::DeviceMemory& memory, MemorySide& side, SectorCache& l1,
       Census& census)
      : block(launch, memory, *this, census.printed),
        side_(side),
        l1_(&l1),
        tally_(census.tally),
        warps_(launch.warps()) {}

  void start(std::int64_t number, bool is_traced, bool finds_races) {
    trace = {number, 0, std::vector<WarpTrace>(is_traced ? warps_ : 0)};
    block.start(number, finds_races);
  }
  [[nodiscard]] bool is_traced() const { return !trace.warps.empty(); }

  void ran(int warp, int begin, int end, simt::Mask lanes) override {
    if (is_counted) tally_.add(Run{begin, end, lanes});
    if (!is_traced()) return;
    std::vector<Run>& runs = trace.warps[warp].runs;
    if (runs.empty() || runs.back().end != begin || runs.back().lanes != lanes ||
        runs.back().is_at_barrier)
      runs.push_back({begin, end, lanes});
    runs.back().end = end;
  }
  void waits(int warp) override {
    if (is_traced()) trace.warps[warp].runs.back().is_at_barrier = true;
  }
  void split(int warp, int pc) override {
    if (is_counted) tally_.add_split(pc);
    if (is_traced()) trace.warps[warp].splits.push_back(pc);
  }
  void touched(int warp, int pc, const simt::Touch& touch) override {
    if (!is_counted && !is_traced()) return;
    const Served served = side_.serve(pc, touch, *l1_);
    if (is_counted) tally_.add(served);
    if (is_traced()) trace.warps[warp].accesses.push_back(served);
  }

  simt::Block block;
  BlockTrace trace;
  bool is_counted = true;

 private:
  MemorySide& side_;
  SectorCache* l1_;
  Tally& tally_;
  int warps_;
};

class CensusTaker {
 public:
  CensusTaker(const Config& config, const simt::Launch& launch, const Residence& residence,
              Coverage coverage, simt::DeviceMemory& memory, SectorCache& l2)
      : launch_(launch),
        residence_(residence),
        coverage_(coverage),
        memory_(memory),
        l2_(l2),
        blocks_(launch.grid.count()),
        census_{{}, Tally(*launch.code)},
        side_(config, *launch.code, l2),
        sample_(blocks_, kMostSampledBlocks,
                coverage == Coverage::kAllCycles ? blocks_ : residence.resident, kSampled),
        l1s_(residence.sms, SectorCache(residence.l1_bytes, config.l1_ways)) {}

  Census take() && {
    run_on_all_sms();
    const bool is_whole = finished_ == blocks_;
    if (!is_whole) run_sample();
    census_.traces = std::move(sample_).traces();
    census_.blocks_run = finished_;
    census_.atomic_skew = side_.atomic_skew();
    if (is_whole) {
      census_.blocks_counted = blocks_;
      census_.instructions_a_block = real(executed_) / real(blocks_);
      return std::move(census_);
    }
    l2_.clear();
    count_sample();
    if (const double excess = real(census_.tally.dram_read_sectors()) /
                              real(census_.blocks_counted) * real(blocks_) / most_read();
        excess > 1) {
      thin_dram_reads(excess);
      count_sample();
    }
    return std::move(census_);
  }

 private:
  void start(Seat& seat, std::int64_t number) {
    const bool is_traced = sample_.has(number);
    seat.start(number, is_traced, is_traced || number < kRaceBlocks || number == blocks_ - 1);
  }

  // Returns whether the block has ended.
  bool advance(Seat& seat) {
    const std::int64_t count = seat.block.take_turns();
    executed_ += count;
    seat.trace.instructions += count;
    if (!seat.block.is_done()) return false;
    ++finished_;
    last_finish_ = executed_;
    finished_instructions_ += seat.trace.instructions;
    if (seat.is_traced()) sample_.enter(std::move(seat.trace));
    return true;
  }

  // A round of turns. An empty seat takes the `next` block, or leaves if there is none.
  template <class Next>
  void go_round(std::vector<Seat*>& seats, Next next) {
    // If no block ends for long, one runs alone, so that a loop with no end is soon found.
    if (executed_ - last_finish_ > patience_) {
      patience_ *= 64;
      for (Seat& first = *seats.front(); !first.block.is_done();) advance(first);
    }
    std::erase_if(seats, [&](Seat* seat) {
      if (!seat->block.is_done() && !advance(*seat)) return false;
      const std::optional<std::int64_t> number = next();
      if (number) start(*seat, *number);
      return !number;
    });
  }

  // Of the whole grid; 0 until a block has ended.
  [[nodiscard]] double expected() const {
    return finished_ == 0 ? 0 : real(finished_instructions_) / real(finished_) * real(blocks_);
  }

  void refuse_if_long() const {
    const double work = std::max(
        real(executed_), finished_ >= std::min<std::int64_t>(blocks_ / 2, 2) ? expected() : 0);
    if (coverage_ == Coverage::kAllCycles && work > kMostClocked)
      fail(
          "clocking every block would take {:.3g} warp instructions, over the limit of 2^27; use "
          "--engine fast",
          work);
    if (work > kMostRun)
      fail(
          "running every block would take {:.3g} warp instructions, over the limit of 2^34; use a "
          "smaller grid",
          work);
  }

  void run_on_all_sms() {
    for (; started_ < std::min(blocks_, residence_.sms * residence_.resident); ++started_) {
      running_.push_back(
          &seats_.emplace_back(launch_, memory_, side_, l1s_[started_ % residence_.sms], census_));
      start(*running_.back(), started_);
    }
    const bool goes_on = coverage_ == Coverage::kAllCycles || launch_.code->needs_all_blocks;
    while (!running_.empty()) {
      go_round(running_,
               [&] { return started_ < blocks_ ? std::optional(started_++) : std::nullopt; });
      if (goes_on) refuse_if_long();
      const bool is_short =
          executed_ < 2 * kMostOnAllSms && finished_ > 0 && expected() < kMostOnAllSms;
      if (!goes_on && executed_ > kLeastOnAllSms && !is_short) return;
    }
  }

  // The blocks that have started stay where they are, and each is taken up when its turn comes.
  void run_sample() {
    side_.keep_miss_rates();
    std::map<std::int64_t, Seat*> paused;
    for (Seat* seat : running_) {
      seat->is_counted = false;
      paused[seat->trace.number] = seat;
    }
    std::vector<Seat*> seats;
    for (std::int64_t at = 0; at < residence_.resident; ++at) {
      seats.push_back(&seats_.emplace_back(launch_, memory_, side_, l1s_[0], census_));
      seats.back()->is_counted = false;
    }
    Seat& spare = *seats.front();
    std::unordered_set<std::int64_t> taken;
    std::int64_t rank = 0;
    const auto next = [&]() -> std::optional<std::int64_t> {
      while (rank < sample_.size()) {
        const std::int64_t number = sample_.number_at(rank++);
        if (number >= started_) return *taken.insert(number).first;
        if (auto node = paused.extract(number)) finish(*node.mapped());
      }
      return {};
    };
    while (!seats.empty()) go_round(seats, next);

    // The last block is where an index most often passes the end.
    const bool runs_all = coverage_ == Coverage::kAllValues;
    for (const auto& [number, seat] : paused) {
      if (runs_all || number == blocks_ - 1) finish(*seat);
    }
    for (std::int64_t number = runs_all ? started_ : std::max(started_, blocks_ - 1);
         number < blocks_; ++number) {
      if (runs_all) refuse_if_long();
      if (taken.contains(number)) continue;
      start(spare, number);
      finish(spare);
    }
  }

  void finish(Seat& seat) {
    while (!advance(seat)) {
    }
  }

  void count_sample() {
    census_.tally = Tally(*launch_.code);
    census_.blocks_counted = std::ssize(census_.traces);
    census_.instructions_a_block = 0;
    for (const BlockTrace& trace : census_.traces) {
      census_.tally.add(trace);
      census_.instructions_a_block += real(trace.instructions) / real(census_.blocks_counted);
    }
  }

  // In sectors. Arrays that fit in the L2 come from DRAM only once, which the first blocks do not
  // show.
  [[nodiscard]] double most_read() const {
    std::set<const simt::DeviceMemory::Array*> arrays;
    for (const std::uint64_t address : side_.arrays_read()) arrays.insert(memory_.near(address));
    double bytes = kSectorBytes;
    for (const simt::DeviceMemory::Array* array : arrays)
      bytes += static_cast<double>(array->bytes);
    return bytes > real(l2_.bytes()) ? HUGE_VAL : bytes / kSectorBytes;
  }

  void thin_dram_reads(double excess) {
    double owed = 0;
    for (BlockTrace& trace : census_.traces) {
      for (WarpTrace& warp : trace.warps) {
        for (Served& access : warp.accesses) {
          if (access.is_write || access.dram_sectors == 0) continue;
          owed += access.dram_sectors / excess;
          if (owed < access.dram_sectors) access.dram_sectors = 0;
          owed -= access.dram_sectors;
        }
      }
    }
  }

  const simt::Launch& launch_;
  const Residence& residence_;
  Coverage coverage_;
  simt::DeviceMemory& memory_;
  SectorCache& l2_;
  std::int64_t blocks_;
  Census census_;
  MemorySide side_;
  Sample sample_;
  std::vector<SectorCache> l1s_;
  std::deque<Seat> seats_;
  std::vector<Seat*> running_;
  std::int64_t started_ = 0;  // in order, from the first
  std::int64_t finished_ = 0;
  std::int64_t executed_ = 0;
  std::int64_t finished_instructions_ = 0;
  std::int64_t last_finish_ = 0;
  std::int64_t patience_ = 8'000'000;
};

}  // namespace

Census take_census(const Config& config, const simt::Launch& launch, const Residence& residence,
                   Coverage coverage, simt::DeviceMemory& memory, SectorCache& l2) {
  if (coverage == Coverage::kAllCycles && launch.grid.count() * launch.warps() > kMostClocked / 16)
    fail("clocking every block takes at most 2^23 warps; use --engine fast");
  return CensusTaker(config, launch, residence, coverage, memory, l2).take();
}

}  // namespace archsim::gpu
