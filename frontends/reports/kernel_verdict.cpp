#include <algorithm>

#include "frontends/reports/kernel_report.hpp"
#include "frontends/reports/quantities.hpp"

namespace archsim {
namespace {

using simt::LineProfile;

template <class Measure>
const LineProfile& worst_line(const simt::Profile& profile, Measure measure) {
  return *std::ranges::max_element(profile.lines, {}, measure);
}

double sectors_of(const LineProfile& line) {
  return line.counts[simt::kGlobalLoadSectors] + line.counts[simt::kGlobalStoreSectors];
}
double wasted_sectors(const LineProfile& line) {
  return sectors_of(line) - line.counts[simt::kUsefulBytes] / 32;
}

// Each of these ends the sentence, or is empty if it does not hold.
std::string uncoalesced(const simt::Profile& profile) {
  const LineProfile& line = worst_line(profile, wasted_sectors);
  const double requests =
      line.counts[simt::kGlobalLoadRequests] + line.counts[simt::kGlobalStoreRequests];
  if (wasted_sectors(profile.total) < sectors_of(profile.total) / 2 ||
      sectors_of(line) <= 4 * requests)
    return "";
  return fmt::format(", as line {} is not coalesced: it touches {:.3g} sectors for each request",
                     line.place.line, sectors_of(line) / requests);
}

std::string conflicting(const simt::Profile& profile) {
  const auto& counts = profile.total.counts;
  const double wavefronts =
      counts[simt::kSharedLoadWavefronts] + counts[simt::kSharedStoreWavefronts];
  if (counts[simt::kBankConflicts] <= wavefronts / 4) return "";
  return fmt::format(
      ", and {} of its passes through shared memory are bank conflicts, most on line {}",
      percent(counts[simt::kBankConflicts] / wavefronts),
      worst_line(profile, [](const LineProfile& line) {
        return line.counts[simt::kBankConflicts];
      }).place.line);
}

std::string divergent(const simt::Profile& profile) {
  const auto idle = [](const LineProfile& line) {
    return simt::kLanes * line.counts[simt::kWarpInstructions] -
           line.counts[simt::kThreadInstructions];
  };
  const double part =
      idle(profile.total) / simt::kLanes / profile.total.counts[simt::kWarpInstructions];
  if (part < 0.25) return "";
  return fmt::format(", with {} of the lanes idle, most on line {}", percent(part),
                     worst_line(profile, idle).place.line);
}

std::string latency(const Outcome& outcome) {
  constexpr std::array<std::string_view, simt::kStallCount> kAwaited = {
      "global memory", "shared memory", "earlier results", "each other at barriers",
      "their turn at a pipe"};
  const simt::Profile& profile = *outcome.profile;
  const auto stall = std::ranges::max_element(profile.total.stalls) - profile.total.stalls.begin();
  const std::int64_t blocks = profile.launch.grid.count();
  const std::string few = profile.is_grid_small
                              ? fmt::format("{} block{} too few to fill the chip", grouped(blocks),
                                            blocks == 1 ? " is" : "s are")
                              : fmt::format("an SM's {} warps are too few to hide that",
                                            profile.blocks_per_sm * profile.launch.warps());
  return fmt::format(
      "Latency limits it: warps mostly wait for {}, on line {}, and {}.", kAwaited[stall],
      worst_line(profile, [&](const LineProfile& line) { return line.stalls[stall]; }).place.line,
      few);
}

}  // namespace

std::string kernel_verdict(const Outcome& outcome) {
  constexpr double kBusy = 0.6;
  const simt::Profile& profile = *outcome.profile;
  const simt::Loads& loads = profile.loads;
  const double launch = fraction(outcome.result.stack.by_cause[kLaunch], outcome.result.cycles());
  const std::string banks = conflicting(profile);
  const std::array<std::tuple<double, std::string_view, std::string>, 7> resources = {
      {{loads.dram, "DRAM's bandwidth limits it", uncoalesced(profile)},
       {loads.l2, "The L2's bandwidth limits it", uncoalesced(profile)},
       {loads.load_store, "The load/store unit limits it",
        banks.empty() ? uncoalesced(profile) : banks},
       {loads.atomics, "The L2's unit for atomics limits it",
        ", as many threads update the same few addresses"},
       {loads.fetch, "Fetching instructions limits it",
        ", as its code is too long for the instruction cache"},
       {loads.arithmetic, "Arithmetic limits it", divergent(profile)},
       {loads.issue, "Issuing instructions limits it", divergent(profile)}}};
  const auto& [load, name, reason] =
      *std::ranges::max_element(resources, {}, [](const auto& each) { return std::get<0>(each); });
  if (launch > 0.5 && load < kBusy)
    return fmt::format("It is so short that starting it takes {} of its time.", percent(launch));
  if (load < kBusy) return latency(outcome);
  return fmt::format("{}: that is busy {} of the time{}.", name, percent(std::min(load, 1.0)),
                     reason);
}

}  // namespace archsim
