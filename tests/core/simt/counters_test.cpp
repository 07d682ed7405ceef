#include <fmt/format.h>
#include <gtest/gtest.h>

#include "tests/support/kernel_run.hpp"

namespace archsim::test {
namespace {

// One warp; t is a thread's number, and n the last argument.
nlohmann::json counts_of(const std::string& body, int n = 1,
                         const std::string& launch = "grid=1 block=32") {
  return KernelRun(
             "__global__ void k(float* a, int n) {\nconst int t = threadIdx.x;\n" + body + "\n}",
             fmt::format("array name=a count=65536\nkernel file=k.cu {} args=\"a {}\"", launch, n))
      .kernel();
}

TEST(KernelCounters, SectorsFollowTheStride) {
  for (const auto& [stride, sectors] : {std::pair{0, 1}, {1, 4}, {2, 8}, {8, 32}, {100, 32}}) {
    const nlohmann::json counts = counts_of("a[4001 + t] = a[t * n];", stride);
    EXPECT_EQ(counts["global_load_requests"], 1);
    EXPECT_EQ(counts["global_load_sectors"], sectors);
    EXPECT_EQ(counts["global_store_sectors"], 5);
  }
}

TEST(KernelCounters, WavefrontsFollowTheBanks) {
  const auto loads = [](const std::string& type, int stride) {
    return counts_of("__shared__ " + type + " s[2048]; s[t] = ((" + type +
                         "*)a)[t]; __syncthreads(); ((" + type + "*)a)[t] = s[t * n];",
                     stride)["shared_load_wavefronts"];
  };
  for (const auto& [stride, wavefronts] :
       {std::pair{0, 1}, {1, 1}, {2, 2}, {16, 16}, {32, 32}, {33, 1}})
    EXPECT_EQ(loads("float", stride), wavefronts) << stride;
  EXPECT_EQ(loads("double", 1), 2);
  EXPECT_EQ(loads("double", 0), 1);
  EXPECT_EQ(loads("char", 1), 1);
}

TEST(KernelCounters, AlignedNeighboursInSharedMemoryAreOneLoad) {
  const nlohmann::json counts = counts_of(
      "__shared__ float s[128]; s[t] = a[t]; __syncthreads(); const float* own = s + 4 * n; a[t] = "
      "own[0] + own[1] + own[2] + own[3];");
  EXPECT_EQ(counts["shared_load_wavefronts"], 2);
}

TEST(KernelCounters, CodeBeyondTheInstructionCacheIsFetchedAgain) {
  const auto run = [](const std::string& kib) {
    return KernelRun(
               "__global__ void k(float* a) { float x = *a;\n#pragma unroll 1\n"
               "for (int i = 0; i < 10; ++i) {\n#pragma unroll\nfor (int j = 0; j < 800; ++j) x = "
               "x * x + 1; } *a = x; }",
               "array name=a count=1\nkernel file=k.cu grid=1 block=32 args=a",
               {"--set", "sm.fetch_bytes_per_cycle=1", "--set", "sm.instruction_cache_kib=" + kib,
                "--set", "cores=1", "--set", "launch_us=0"})
        .op();
  };
  EXPECT_NEAR(run("16")["cycles"].get<double>(), 8000 * 4, 2000);
  const nlohmann::json fetched = run("8");
  EXPECT_NEAR(fetched["cycles"].get<double>(), 8000 * 16, 4000);
  EXPECT_CONTAINS(fetched["kernel"]["verdict"].get<std::string>(), "Fetching instructions");
}

// Lane t leaves the loop after t % 4 + 1 trips, so the warp splits three times.
TEST(KernelCounters, AWarpSplitsAndMeetsAgain) {
  const nlohmann::json counts = counts_of(
      "int i = 0;\n#pragma unroll 1\ndo a[32 * i + t] = 1; while (++i <= t % 4 * n);\na[999] = "
      "__popc(__activemask());");
  EXPECT_EQ(counts["divergent_branches"], 3);
  EXPECT_EQ(counts["global_store_requests"], 5);
  const auto line = std::ranges::find(
      counts["lines"], 6, [](const auto& each) { return each["line"].template get<int>(); });
  EXPECT_EQ((*line)["thread_instructions"], 32 * (*line)["warp_instructions"].get<int>());
}

// An A100's SM has 64 warps, 32 blocks, 4 x 16,384 registers, and 164 KiB of which each block
// reserves 1.
TEST(KernelCounters, OccupancyIsWhatTheScarcestResourceAllows) {
  for (const auto& [launch, blocks] : {std::pair{"block=32 registers=32", 32},
                                       {"block=256 registers=32", 8},
                                       {"block=256 registers=33", 6},
                                       {"block=96 registers=128", 5},
                                       {"block=64 shared_bytes=32768", 4}}) {
    EXPECT_EQ(counts_of("a[t] = n;", 1, std::string("grid=1 ") + launch)["blocks_per_sm"], blocks)
        << launch;
  }
}

TEST(KernelTiming, ASampleIsWithinFivePercentOfEveryBlock) {
  const std::string source = R"(
    __global__ void even(const int* in, int* sums) {
      const int at = blockIdx.x * 128 + threadIdx.x;
      int sum = 0;
      for (int i = 0; i < 32; ++i) sum = sum * 3 + in[at + 128 * i];
      sums[at] = sum;
    }
    __global__ void uneven(const int* in, int* sums) {
      const int at = blockIdx.x * 128 + threadIdx.x;
      int sum = 0;
      for (int i = in[blockIdx.x] / 4 + in[at] / 64; i > 0; --i) sum = sum * sum + i;
      sums[at] = sum;
    })";
  for (const std::string entry : {"even", "uneven"}) {
    const std::string trace =
        "array name=in dtype=int32 count=800000 init=random\narray name=sums dtype=int32 "
        "count=800000\n"
        "kernel file=k.cu grid=6000 block=128 args=\"in sums\" entry=" +
        entry;
    const nlohmann::json sampled = KernelRun(source, trace).op();
    const nlohmann::json whole = KernelRun(source, trace, {"--engine", "full"}).op();
    EXPECT_EQ(sampled["exact"], false);
    EXPECT_EQ(whole["exact"], true);
    EXPECT_NEAR(sampled["cycles"].get<double>() / whole["cycles"].get<double>(), 1, 0.05) << entry;
    EXPECT_EQ(sampled["kernel"]["warp_instructions"], whole["kernel"]["warp_instructions"]);
  }
}

}  // namespace
}  // namespace archsim::test
