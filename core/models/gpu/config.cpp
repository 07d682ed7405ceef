#include "core/models/gpu/config.hpp"

#include "archsim/support/error.hpp"
#include "archsim/support/math.hpp"
#include "core/models/gpu/schedulers.hpp"

namespace archsim::gpu {
namespace {

struct MigProfile {
  std::string_view name;
  std::int64_t compute_slices;
  std::int64_t memory_eighths;
};

// NVIDIA's MIG User Guide: the A100 40 GB's names, then those that only the 80 GB has. Both have
// a 1g.10gb, which is an eighth of one and a quarter of the other.
constexpr int kOneSliceTenGb = 6;
constexpr auto kProfiles = std::to_array<MigProfile>({{"none", 0, 8},
                                                      {"1g.5gb", 1, 1},
                                                      {"2g.10gb", 2, 2},
                                                      {"3g.20gb", 3, 4},
                                                      {"4g.20gb", 4, 4},
                                                      {"7g.40gb", 7, 8},
                                                      {"1g.10gb", 1, 1},
                                                      {"1g.20gb", 1, 2},
                                                      {"2g.20gb", 2, 2},
                                                      {"3g.40gb", 3, 4},
                                                      {"4g.40gb", 4, 4},
                                                      {"7g.80gb", 7, 8}});

constexpr std::array<std::string_view, kOpTypeCount> kTensorKeys = {
    "tensor.fp64_macs", "tensor.fp32_macs", "tensor.tf32_macs",
    "tensor.fp16_macs", "tensor.bf16_macs", "tensor.fp8_macs",
    "tensor.fp4_macs",  "tensor.int8_macs", "tensor.int4_macs"};

template <class Table>
Names names_in(const Table& table) {
  Names names;
  for (const auto& row : table) names.emplace_back(row.name);
  return names;
}

}  // namespace

void Config::declare(Settings& settings) {
  chip.declare(settings);
  chip.declare_host_link(settings);
  settings.real({"dram.run_overhead_bytes", "bytes",
                 "Bandwidth lost to opening a DRAM row, for each run of neighbouring bytes."},
                dram_run_bytes, 0, 4096);
  settings.power_of_two(
      {"dram.burst_bytes", "bytes", "The least that DRAM delivers. A shorter run takes as long."},
      dram_burst_bytes, kSectorBytes, 4096);
  settings.choice({"partition", "", "Run on one MIG slice, with its share of SMs, L2 and DRAM."},
                  partition, names_in(kProfiles));
  settings.integer({"mig.slice_sms", "SMs", "SMs in one MIG slice; 0 if the chip has no MIG."},
                   slice_sms, 0, 4096);
  settings.power_of_two({"sm.schedulers", "",
                         "Warp schedulers in an SM. Each issues once a cycle "
                         "and has an equal part of the lanes and tensor cores."},
                        schedulers, 1, 16);
  settings.choice({"sm.scheduler", "", "Greedy then oldest, or loose round robin."}, policy,
                  names_in(scheduler_policies()));
  settings.integer({"sm.max_warps", "warps", "The most resident on an SM."}, max_warps, 1, 256);
  settings.integer({"sm.max_blocks", "blocks", "The most resident on an SM."}, max_blocks, 1, 256);
  settings.integer({"sm.registers", "32-bit words", "An SM's register file."}, registers, 1024,
                   1 << 24);
  settings.integer({"sm.shared_kib", "KiB", "The most shared memory in an SM."}, shared_kib, 1,
                   16'384);
  settings.integer({"sm.fma_lanes", "lanes", "CUDA cores in an SM, for all types but fp64."},
                   fma_lanes, 1, 512);
  settings.power_of_two({"sm.fp16_pack", "MACs", "What a CUDA core does in one fp16 FMA."},
                        fp16_pack, 1, 4);
  settings.power_of_two({"sm.bf16_pack", "MACs", "What a CUDA core does in one bf16 FMA."},
                        bf16_pack, 1, 4);
  settings.power_of_two({"sm.int8_pack", "MACs", "What a CUDA core does in one int8 FMA."},
                        int8_pack, 1, 8);
  settings.integer({"sm.fp64_lanes", "lanes", "fp64 units in an SM."}, fp64_lanes, 1, 512);
  settings.integer({"sm.special_lanes", "lanes", "Units for exp, tanh, rcp and rsqrt in an SM."},
                   special_lanes, 1, 512);
  settings.integer({"sm.integer_lanes", "lanes",
                    "For a CUDA kernel: units for integers, logic and comparisons in an SM."},
                   integer_lanes, 1, 512);
  settings.integer(
      {"sm.load_store_lanes", "lanes",
       "For a CUDA kernel: the lanes that a pass through the banks serves in a cycle."},
      load_store_lanes, 1, 32);
  settings.integer({"sm.reserved_shared_bytes", "bytes",
                    "For a CUDA kernel: shared memory that each block takes besides its own."},
                   reserved_shared_bytes, 0, 1 << 16);
  settings.integer({"sm.branch_latency", "cycles",
                    "For a CUDA kernel: from a comparison to a branch on it, and from a taken "
                    "branch to the next instruction."},
                   branch_latency, 1, kMaxLatency);
  settings.integer({"sm.block_start_latency", "cycles",
                    "For a CUDA kernel: from a block's end to the start of the next in its place."},
                   block_start_latency, 1, kMaxLatency);
  settings.integer({"sm.instruction_cache_kib", "KiB",
                    "For a CUDA kernel: the code that an SM keeps, at 16 bytes an instruction."},
                   instruction_cache_kib, 1, 1 << 20);
  settings.real(
      {"sm.fetch_bytes_per_cycle", "bytes a cycle",
       "For a CUDA kernel: how fast an SM fetches code that it has not kept; 0 for no limit."},
      fetch_bytes_per_cycle, 0, 4096);
  settings.integer({"sm.fma_latency", "cycles", "From an FMA to one that needs its result."},
                   fma_latency, 1, kMaxLatency);
  settings.integer({"sm.special_latency", "cycles",
                    "From an exp, tanh, rcp or rsqrt to an instruction that needs its result."},
                   special_latency, 1, kMaxLatency);
  settings.integer({"sm.shared_latency", "cycles", "A shared-memory load or a shuffle."},
                   shared_latency, 1, kMaxLatency);
  settings.integer({"sm.barrier_latency", "cycles", "From the last warp's arrival to release."},
                   barrier_latency, 1, kMaxLatency);
  settings.flag({"sm.async_copy", "",
                 "Copies to shared memory can bypass registers. Without "
                 "them a kernel has two stages."},
                async_copy);
  settings.flag(
      {"sm.copy_engine", "",
       "One instruction can copy a whole tile to shared memory (tma). It needs sm.async_copy."},
      copy_engine);
  settings.power_of_two(
      {"sm.cluster_blocks", "blocks",
       "The blocks that one tma can copy a tile to, with a single read of the L2."},
      cluster_blocks, 1, kMaxCluster);
  for (int type = 0; type < kOpTypeCount; ++type) {
    settings.integer(
        {kTensorKeys[type], "MACs a cycle", "An SM's tensor cores; 0 if they lack the type."},
        tensor_macs[type], 0, 1 << 20);
  }
  settings.integer({"tensor.latency", "cycles", "From an mma to one that needs its result."},
                   tensor_latency, 1, kMaxLatency);
  settings.flag(
      {"tensor.warp_groups", "", "Tensor cores can read shared memory themselves (wgmma)."},
      warp_groups);
  settings.flag(
      {"tensor.pairs", "",
       "Two SMs can multiply as one, each fetching and reading half of a tile that both need."},
      pairs);
  settings.flag({"tensor.sparse", "",
                 "Tensor cores skip the zeros of 2:4 sparse weights, in any type but fp64."},
                sparse);
  settings.integer({"l1.kib", "KiB", "An SM's L1 and shared memory together."}, l1_kib, 1, kMaxKib);
  settings.integer({"l1.ways", "sectors", "In each set of L1, for the full engine."}, l1_ways, 1,
                   kMaxWays);
  settings.integer({"l1.latency", "cycles", "A load that hits in L1."}, l1_latency, 1, kMaxLatency);
  settings.integer(
      {"l1.queue_kib", "KiB", "Data that an SM can have waiting for L2 or DRAM bandwidth."},
      l1_queue_kib, 1, 16'384);
  settings.integer({"l2.kib", "KiB", "The L2, which all SMs share."}, l2_kib, 1, kMaxKib);
  settings.integer({"l2.ways", "sectors", "In each set of L2, for the full engine."}, l2_ways, 1,
                   kMaxWays);
  settings.integer({"l2.latency", "cycles", "A load that hits in L2."}, l2_latency, 1, kMaxLatency);
  settings.real({"l2.bytes_per_cycle", "bytes a cycle", "The L2's bandwidth, over all SMs."},
                l2_bytes_per_cycle, kMinBandwidth, kMaxBandwidth);
  settings.real({"l2.port_bytes_per_cycle", "bytes a cycle", "One SM's port to the L2."},
                l2_port_bytes_per_cycle, kMinBandwidth, kMaxBandwidth);
  settings.real(
      {"l2.store_cost", "", "At 2, writing a byte to the L2 takes as long as reading two."},
      l2_store_cost, 1, 16);
  settings.real({"l2.warm_fraction", "",
                 "The part of the L2 that still holds an op's operands when it ends."},
                l2_warm_fraction, 0, 1);
  declare_library(settings);
  conv.declare(settings);
}

void Config::check() const {
  if (max_warps > schedulers * kMaxWarpsPerScheduler) {
    fail("sm.max_warps={} is over the limit of {} for each of sm.schedulers={}", max_warps,
         kMaxWarpsPerScheduler, schedulers);
  }
  if (std::max(fma_lanes, fp64_lanes) > schedulers * kLanes) {
    fail(
        "sm.schedulers={} can feed at most {} lanes; lower sm.fma_lanes and sm.fp64_lanes, or add "
        "schedulers",
        schedulers, schedulers * kLanes);
  }
  if (partition != 0 && (slice_sms == 0 || sms() > chip.cores)) {
    fail(
        "partition={} needs a GPU with MIG and enough SMs; this one has mig.slice_sms={} and "
        "cores={}",
        kProfiles[partition].name, slice_sms, chip.cores);
  }
}

std::int64_t Config::sms() const {
  return partition == 0 ? chip.cores : kProfiles[partition].compute_slices * slice_sms;
}

// A run that is shorter than a sector is already charged for all of one.
double Config::dram_cost(double run_bytes) const {
  const double in_bursts = real(dram_burst_bytes) / std::max(run_bytes, real(kSectorBytes));
  return std::max(1.0, in_bursts) + dram_run_bytes / run_bytes;
}

// Ops stream their other operands through at least half of it.
double Config::l2_room_bytes() const {
  return real(l2_kib * kKib) * memory_share() * std::min(0.5, l2_warm_fraction);
}

double Config::memory_share() const {
  constexpr double kSmallerCardGib = 40;
  const bool is_quarter = partition == kOneSliceTenGb && chip.dram_gib == kSmallerCardGib;
  return static_cast<double>(kProfiles[partition].memory_eighths) / (is_quarter ? 4 : 8);
}

}  // namespace archsim::gpu
