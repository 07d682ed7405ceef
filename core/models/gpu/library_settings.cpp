// The settings that describe the vendor's library, rather than its chip.
#include "archsim/ops/limits.hpp"
#include "archsim/support/error.hpp"
#include "core/models/gpu/config.hpp"

namespace archsim::gpu {
namespace {

KernelShape parse_kernel(std::string_view text) {
  const std::string word = lowercase(text);
  const auto parts = split(word, '/');
  if (parts.size() != 3 || split(parts[0], 'x').size() != 3 || split(parts[1], 'x').size() != 2) {
    fail("a kernel is written BMxBNxBK/WMxWN/STAGES, such as 128x128x8/32x64/2, not {}",
         quote(text));
  }
  const auto size = [&](int part, int axis) {
    return parse_integer("a kernel's tile size", split(parts[part], 'x')[axis], 1, 1024);
  };
  const KernelShape kernel{
      size(0, 0), size(0, 1),
      size(0, 2), size(1, 0),
      size(1, 1), parse_integer("a kernel's stages", parts[2], 2, limits::kLookahead + 1)};
  if (kernel.block_m % kernel.warp_m != 0 || kernel.block_n % kernel.warp_n != 0 ||
      kernel.warp_m % 8 != 0 || kernel.warp_n % 8 != 0) {
    fail("in kernel {}, the warp tile must be in multiples of 8 and divide the block tile",
         quote(text));
  }
  return kernel;
}

std::string kernel_text(const KernelShape& kernel) {
  return fmt::format("{}x{}x{}/{}x{}/{}", kernel.block_m, kernel.block_n, kernel.block_k,
                     kernel.warp_m, kernel.warp_n, kernel.stages);
}

AttentionTile parse_attention_tile(std::string_view text) {
  const std::string word = lowercase(text);
  const auto parts = split(word, '/');
  if (parts.size() != 3 || split(parts[0], 'x').size() != 2) {
    fail("an attention kernel is written ROWSxKEYS/WARP_ROWS/STAGES, such as 64x128/16/1, not {}",
         quote(text));
  }
  const auto size = [](std::string_view digits) {
    return parse_integer("a kernel's tile size", digits, 8, 1024);
  };
  const AttentionTile tile{size(split(parts[0], 'x')[0]), size(split(parts[0], 'x')[1]),
                           size(parts[1]),
                           parse_integer("an attention kernel's stages", parts[2], 1, 2)};
  if (tile.rows % tile.warp_rows != 0 || tile.warp_rows % 8 != 0 || tile.keys % 8 != 0) {
    fail(
        "in kernel {}, the sizes must be multiples of 8, and a warp's rows must divide the block's",
        quote(text));
  }
  return tile;
}

std::string attention_tile_text(const AttentionTile& tile) {
  return fmt::format("{}x{}/{}/{}", tile.rows, tile.keys, tile.warp_rows, tile.stages);
}

}  // namespace

void Config::declare_library(Settings& settings) {
  settings.flag({"kernel.tensor_cores", "", "Use tensor cores for the types that they have."},
                use_tensor_cores);
  settings.list({"kernel.fma_tiles", "", "The library's kernels for CUDA cores."}, fma_kernels,
                "a list of BMxBNxBK/WMxWN/STAGES", parse_kernel, kernel_text);
  settings.list({"kernel.tensor_tiles", "",
                 "The library's kernels for tensor cores. BK is for 16-bit types; "
                 "others keep the same bytes."},
                tensor_kernels, "a list of BMxBNxBK/WMxWN/STAGES", parse_kernel, kernel_text);
  settings.list({"kernel.widening_tiles", "",
                 "The library's kernels for weights that are stored in a narrower type."},
                widening_kernels, "a list of BMxBNxBK/WMxWN/STAGES", parse_kernel, kernel_text);
  settings.list(
      {"kernel.narrow_sides", "",
       "If some of kernel.tensor_tiles are squares of these sides, GEMMs in 8 bits or fewer have "
       "only those."},
      narrow_sides, "a list of whole numbers",
      [](std::string_view text) { return parse_integer("a kernel's tile size", text, 0, 1024); },
      [](std::int64_t side) { return std::to_string(side); });
  settings.integer({"kernel.max_split_k", "blocks", "The most that may share one output tile."},
                   max_split_k, 1, 4096);
  settings.integer(
      {"kernel.workspace_kib", "KiB",
       "A GEMM on CUDA cores splits k only as far as its partial sums would fit in this."},
      workspace_kib, 0, kMaxKib);
  settings.flag(
      {"kernel.tunes_batched", "",
       "If false, a batched GEMM on CUDA cores always gets the first of kernel.fma_tiles."},
      tunes_batched);
  settings.flag({"kernel.compiles_prompts", "",
                 "If false, a vector op with dynamic=1 is not fused, as in PyTorch."},
                compiles_prompts);
  settings.integer({"kernel.least_tuned_side", "elements",
                    "A GEMM with a shorter m or n gets the first of kernel.fma_tiles, unless that "
                    "side is 1, A is transposed or k is very long."},
                   least_tuned_side, 1, 1024);
  settings.list(
      {"attention.tiles", "", "The library's attention kernels. The first that fits is taken."},
      attention_tiles, "a list of ROWSxKEYS/WARP_ROWS/STAGES", parse_attention_tile,
      attention_tile_text);
  settings.flag({"attention.packs_heads", "",
                 "A block takes its rows from all the heads of a group, not only when decoding."},
                packs_heads);
  settings.integer({"attention.least_split_tiles", "tiles",
                    "Fewer tiles of keys than this are never split among blocks."},
                   least_split_tiles, 2, 1 << 20);
  settings.integer({"attention.setup_cycles", "cycles",
                    "A block's wait, before its first tile, for the loads that find its sequence "
                    "and its pages."},
                   attention_setup, 0, kMaxLatency);
  settings.integer({"attention.step_instructions", "instructions",
                    "What a warp runs to find the addresses of each tile."},
                   attention_step, 1, 4096);
  settings.flag({"attention.paged_cache", "",
                 "Causal attention for inference also copies its new keys and values to the pages "
                 "of a cache."},
                paged_cache);
}

}  // namespace archsim::gpu
