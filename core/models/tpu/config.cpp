#include "core/models/tpu/config.hpp"

#include <cmath>

#include "archsim/ops/limits.hpp"
#include "archsim/ops/number_format.hpp"

namespace archsim::tpu {

const Names& dataflow_names() {
  static const Names names = {"ws", "os", "is"};
  return names;
}

const Names& loop_order_names() {
  static const Names names = {"auto", "mnk", "nmk", "mkn", "nkm", "kmn", "knm"};
  return names;
}

std::int64_t Config::passes_for(DType type) const {
  const DType own = chip.types.front();
  if (!splits_wide_types || bits_of(type) <= bits_of(own)) return 1;
  if (is_integer(own) || is_integer(type)) {
    const std::int64_t pieces = bits_of(type) / bits_of(own);
    return pieces * pieces;
  }
  // A float is the sum of its pieces. Products too small to show in the result are left out.
  const auto digits = [](DType of) { return -std::ilogb(half_ulp(of, 1)); };
  const std::int64_t pieces = ceil_div(digits(type), digits(own));
  return pieces * (pieces + 1) / 2;
}

void Config::declare(Settings& settings) {
  constexpr std::int64_t kMaxSide = 65'536;
  chip.declare(settings);
  settings.integer({"array.rows", "PEs", "Height of a systolic array."}, rows, 1, kMaxSide);
  settings.integer({"array.cols", "PEs", "Width of a systolic array."}, cols, 1, kMaxSide);
  settings.integer({"array.count", "", "Arrays in a core. Tiles go to them in turn."}, arrays, 1,
                   64);
  Names dataflows = dataflow_names();
  dataflows.emplace_back("best");
  settings.choice(
      {"array.dataflow", "",
       "What stays in the array: weights, outputs, inputs, or whichever is best for each op."},
      dataflow, dataflows);
  settings.flag({"array.overlap", "", "Shadow registers: load the next tile while this computes."},
                overlap);
  settings.integer({"array.shift_rows", "rows a cycle", "How fast a stationary input shifts in."},
                   shift_rows, 1, kMaxSide);
  settings.flag({"array.packs_integers", "", "A PE does two int8 or four int4 MACs a cycle."},
                packs_integers);
  settings.flag({"array.splits_wide_types", "",
                 "A type wider than the first of `types` is multiplied in pieces of that one."},
                splits_wide_types);
  settings.flag({"array.sparse", "", "With ws or os, PEs skip the zeros of N:M sparse weights."},
                sparse);
  settings.integer({"buffer.a_kib", "KiB", "A core's buffer for activations and vector ops."},
                   buffer_kib[0], 1, kMaxKib);
  settings.integer({"buffer.b_kib", "KiB", "A core's weight FIFO."}, buffer_kib[1], 1, kMaxKib);
  settings.integer({"buffer.c_kib", "KiB", "A core's accumulators."}, buffer_kib[2], 1, kMaxKib);
  settings.flag(
      {"buffer.unified", "", "Buffers a, b and c are one memory, which a kernel divides freely."},
      unified);
  settings.integer({"buffer.spare_kib", "KiB", "More room in a core, for whole tensors."},
                   spare_kib, 0, kMaxKib);
  settings.integer({"cmem.kib", "KiB", "Common memory, which all cores share, for whole tensors."},
                   cmem_kib, 0, kMaxKib);
  settings.real(
      {"cmem.gb_per_s", "GB/s", "The common memory's bandwidth, for reads and writes together."},
      cmem_gb_per_s, kMinBandwidth, kMaxBandwidth);
  settings.real({"cmem.latency_ns", "ns", "From a request to its data."}, cmem_latency_ns, 0, 1e6);
  settings.integer({"kernel.prefetch_kib", "KiB",
                    "The largest input that is copied whole to the spare room before a GEMM on its "
                    "own starts."},
                   prefetch_kib, 0, kMaxKib);
  settings.integer({"kernel.step_cycles", "cycles",
                    "The pause, with the arrays empty, between a GEMM's steps; 0 overlaps them."},
                   step_cycles, 0, kMaxLatency);
  settings.flag({"kernel.packs_groups", "",
                 "A convolution's groups may share an array, or run on the vector unit."},
                packs_groups);
  settings.integer({"vector.lanes", "elements a cycle", "Width of a core's vector unit."},
                   vector_lanes, 1, 1 << 20);
  settings.integer({"vector.latency", "cycles", "Until a vector result can be used."},
                   vector_latency, 1, kMaxLatency);
  settings.integer(
      {"vector.special_cycles", "cycles", "What exp, tanh, rcp or rsqrt takes a lane."},
      vector_special_cycles, 1, 1024);
  settings.integer({"dma.startup_cycles", "cycles", "Time for a DMA queue to set up a transfer."},
                   dma_startup_cycles, 0, kMaxLatency);
  settings.power_of_two({"dram.burst_bytes", "bytes", "The unit in which transfers are counted."},
                        dram_burst_bytes, 1, 4096);
  settings.flag({"dram.weights_only", "",
                 "DRAM holds only weights. Activations stay in buffer a if they fit, else on the "
                 "host, and integer results are requantised."},
                weights_only);
  chip.declare_host_link(settings);
  settings.integer({"mapping.tile_m", "elements", "A tile's rows of A and C; 0 to have it chosen."},
                   tile.m, 0, limits::kTensorElements);
  settings.integer({"mapping.tile_n", "elements", "Its columns of B and C; 0 to have it chosen."},
                   tile.n, 0, limits::kTensorElements);
  settings.integer({"mapping.tile_k", "elements", "Its depth along k; 0 to have it chosen."},
                   tile.k, 0, limits::kTensorElements);
  settings.choice({"mapping.order", "", "The loops over tiles, outermost first."}, order,
                  loop_order_names());
  settings.choice(
      {"mapping.search", "", "Simulate mappings, and keep the one with the least of this."}, goal,
      {"none", "time", "energy", "edp"});
  settings.integer({"mapping.candidates", "",
                    "How many a search simulates for each op and dataflow, beside the default."},
                   candidates, 1, 100'000);
  settings.set("mapping.candidates", "16", "chosen: eight times as many gain 0.2% on ResNet-50");
}

}  // namespace archsim::tpu
