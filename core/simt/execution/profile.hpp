#pragma once

#include "archsim/engine/recorder.hpp"
#include "core/simt/execution/launch.hpp"

namespace archsim::simt {

// Of some of a kernel's code, over the whole grid. They mean what Nsight Compute's do.
enum Metric : int {
  kWarpInstructions,
  kThreadInstructions,
  kDivergentBranches,
  kGlobalLoadRequests,
  kGlobalLoadSectors,
  kGlobalStoreRequests,
  kGlobalStoreSectors,
  kAtomicRequests,
  kSharedLoadWavefronts,
  kSharedStoreWavefronts,
  kBankConflicts,
  kUsefulBytes,  // of the global loads and stores
  kMetricCount
};
constexpr std::array<std::string_view, kMetricCount> kMetricNames = {
    "warp_instructions",       "thread_instructions",    "divergent_branches",
    "global_load_requests",    "global_load_sectors",    "global_store_requests",
    "global_store_sectors",    "global_atomic_requests", "shared_load_wavefronts",
    "shared_store_wavefronts", "bank_conflicts",         "global_useful_bytes"};

// What a warp waits for before it can issue. `pipe` is its code, or its turn at the scheduler or a
// pipe.
enum Stall : int { kOnMemory, kOnShared, kOnDependency, kOnSync, kOnPipe, kStallCount };
constexpr std::array<std::string_view, kStallCount> kStallNames = {"memory", "shared", "dependency",
                                                                   "sync", "pipe"};

struct LineProfile {
  [[nodiscard]] double all_stalls() const;
  void add(const LineProfile& other);

  Place place = {};
  std::array<double, kMetricCount> counts{};
  std::array<double, kStallCount> stalls{};  // in cycles, summed over all warps
};

// The part of the time for which each resource is in use.
struct Loads {
  double issue = 0;
  double arithmetic = 0;  // the busiest pipe
  double load_store = 0;
  double l2 = 0;
  double dram = 0;
  double atomics = 0;
  double fetch = 0;  // of instructions
};

// The first cycles of the first SM.
struct ThreadFilm {
  struct Issue {
    Time cycle;
    int warp;
    int pc;
    Mask lanes;
  };

  Recording recording;
  std::vector<Issue> issues;
};

struct Profile {
  Launch launch;
  LineProfile total;
  std::vector<LineProfile> lines;  // those that ran, in order
  std::int64_t registers = 0;
  std::int64_t blocks_per_sm = 0;
  std::string occupancy_limit;  // what keeps more blocks off an SM
  bool is_grid_small = false;   // an SM gets fewer blocks than it could hold
  Loads loads;
  std::int64_t blocks_run = 0;
  std::int64_t blocks_counted = 0;
  std::int64_t blocks_clocked = 0;
  std::string printed;
  std::optional<ThreadFilm> film;
};

}  // namespace archsim::simt
