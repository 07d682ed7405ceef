#pragma once

#include <array>
#include <vector>

#include "archsim/machine/chip.hpp"
#include "archsim/ops/op.hpp"
#include "core/models/gpu/conv_library.hpp"

namespace archsim::gpu {

constexpr std::int64_t kLanes = 32;
constexpr std::int64_t kBanks = 32;
constexpr std::int64_t kBankBytes = 4;
constexpr std::int64_t kSectorBytes = 32;
constexpr std::int64_t kMaxRegistersPerThread = 255;
constexpr std::int64_t kMaxWarpsPerScheduler = 64;
constexpr std::int64_t kMaxCluster = 16;

// One GEMM kernel of the vendor's library, written BMxBNxBK/WMxWN/STAGES.
struct KernelShape {
  std::int64_t block_m = 32;
  std::int64_t block_n = 32;
  std::int64_t block_k = 8;
  std::int64_t warp_m = 32;
  std::int64_t warp_n = 32;
  std::int64_t stages = 2;

  [[nodiscard]] std::int64_t warps() const { return (block_m / warp_m) * (block_n / warp_n); }
};

// One attention kernel of the library, written ROWSxKEYS/WARP_ROWS/STAGES.
struct AttentionTile {
  std::int64_t rows = 64;
  std::int64_t keys = 64;
  std::int64_t warp_rows = 16;
  std::int64_t stages = 1;
  // The lowering chooses these, as the registers allow.
  std::int64_t fragment_cols = 128;  // of the right operand, that a warp holds at once
  bool may_repeat_work = false;
};

struct Config {
  Chip chip;
  std::int64_t schedulers = 1;
  int policy = 0;  // among scheduler_policies()
  std::int64_t max_warps = 16;
  std::int64_t max_blocks = 16;
  std::int64_t registers = 65'536;
  std::int64_t shared_kib = 64;
  std::int64_t fma_lanes = 32;
  std::int64_t fp64_lanes = 32;
  std::int64_t special_lanes = 8;
  std::int64_t integer_lanes = 32;
  std::int64_t load_store_lanes = 32;
  std::int64_t reserved_shared_bytes = 0;
  std::int64_t branch_latency = 1;
  std::int64_t block_start_latency = 1;
  std::int64_t instruction_cache_kib = 32;
  double fetch_bytes_per_cycle = 0;
  std::int64_t fma_latency = 4;
  std::int64_t special_latency = 8;
  std::int64_t shared_latency = 4;
  std::int64_t barrier_latency = 1;
  std::int64_t fp16_pack = 1;
  std::int64_t bf16_pack = 1;
  std::int64_t int8_pack = 1;
  bool async_copy = false;
  bool copy_engine = false;
  std::int64_t cluster_blocks = 1;
  std::array<std::int64_t, kOpTypeCount> tensor_macs{};
  std::int64_t tensor_latency = 16;
  bool warp_groups = false;
  bool pairs = false;
  bool sparse = false;
  double dram_run_bytes = 0;
  std::int64_t dram_burst_bytes = kSectorBytes;
  std::int64_t l1_kib = 96;
  std::int64_t l1_ways = 4;
  std::int64_t l1_latency = 4;
  std::int64_t l1_queue_kib = 16;
  std::int64_t l2_kib = 256;
  std::int64_t l2_ways = 16;
  std::int64_t l2_latency = 20;
  double l2_bytes_per_cycle = 64;
  double l2_port_bytes_per_cycle = 64;
  double l2_store_cost = 1;
  double l2_warm_fraction = 1;
  bool use_tensor_cores = true;
  std::vector<KernelShape> fma_kernels = {{}};
  std::vector<KernelShape> tensor_kernels = {{.block_k = 32}};
  std::vector<KernelShape> widening_kernels = {{128, 128, 64, 128, 32, 3},
                                               {64, 128, 64, 64, 32, 4},
                                               {32, 128, 64, 32, 32, 4},
                                               {16, 128, 64, 16, 32, 4},
                                               {16, 8, 16, 16, 8, 2}};

  std::vector<std::int64_t> narrow_sides = {0};
  std::int64_t max_split_k = 1;
  std::int64_t workspace_kib = kMaxKib;

  bool tunes_batched = true;
  bool compiles_prompts = false;
  std::int64_t least_tuned_side = 1;
  std::vector<AttentionTile> attention_tiles = {{64, 128}, {64, 64}, {64, 32}};
  bool packs_heads = false;
  std::int64_t least_split_tiles = 2;
  std::int64_t attention_setup = 0;
  std::int64_t attention_step = 4;
  bool paged_cache = false;
  ConvLibrary conv;
  int partition = 0;  // among the MIG profiles; 0 is the whole GPU
  std::int64_t slice_sms = 0;

  void declare(Settings& settings);
  void declare_library(Settings& settings);
  void check() const;

  // What the partition leaves of the SMs, and of the L2 and DRAM.
  [[nodiscard]] std::int64_t sms() const;
  [[nodiscard]] double memory_share() const;

  // What each byte takes of DRAM's bandwidth, when it is read in runs of so many neighbours.
  [[nodiscard]] double dram_cost(double run_bytes) const;

  // The part of the L2 that can keep tensors from one launch to the next.
  [[nodiscard]] double l2_room_bytes() const;

  [[nodiscard]] bool on_tensor_cores(DType type) const {
    return use_tensor_cores && tensor_macs[static_cast<int>(type)] > 0;
  }
  [[nodiscard]] bool skips_zeros(DType type, const Sparsity& sparsity) const {
    return sparse && on_tensor_cores(type) && sparsity == Sparsity{2, 4} && type != DType::kFp64;
  }
  // The MACs that a lane does in one FMA. CUDA cores widen the types that they cannot pack.
  [[nodiscard]] std::int64_t pack_of(DType type) const {
    if (type == DType::kFp16) return fp16_pack;
    if (type == DType::kBf16) return bf16_pack;
    return type == DType::kInt8 ? int8_pack : 1;
  }
  [[nodiscard]] std::int64_t lanes_for(DType type) const {
    return type == DType::kFp64 ? fp64_lanes : fma_lanes;
  }
  [[nodiscard]] std::int64_t sm_macs_per_cycle(DType type) const {
    return on_tensor_cores(type) ? tensor_macs[static_cast<int>(type)]
                                 : lanes_for(type) * pack_of(type);
  }
};

}  // namespace archsim::gpu
