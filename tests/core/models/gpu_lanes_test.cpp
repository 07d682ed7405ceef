#include <fmt/format.h>
#include <gtest/gtest.h>

#include "tests/support/runs.hpp"

// Tile programs teach the lessons that threads do.
namespace archsim::test {
namespace {

constexpr const char* kA100 = "a100-sxm-40gb";

std::string transpose_with(const std::string& buffers, const std::string& body) {
  return fmt::format(R"(let side=256
program arch=gpu name=turn dtype=fp32 kind=vector function=copy {{
  tensor X role=a shape=$sidex$side address=0x0
  tensor Y role=c shape=$sidex$side order=col address=0x100000
  buffer v in=pooled role=a shape=32x32
  {}
  parallel r in 0:$side by 32 {{
  parallel c in 0:$side by 32 {{
  warps q in r by 4 {{
    ldg v[r,c], X[r,c]
    {}
  }}
  }}
  }}
}})",
                     buffers, body);
}

constexpr int kTransposeRequests = 256 * 256 / 32;
constexpr const char* kTurned = "buffer w in=pooled role=c shape=32x32 order=col\n";

TEST(GpuLanes, ARegisterStaysInItsLane) {
  for (const char* body : {"stg Y[r,c], v[r,c]", "stg Y[r,c], v[r,c] width=16",
                           "mov w[r,c], v[r,c]\nstg Y[r,c], w[r,c]"}) {
    for (const Engine engine : {Engine::kFast, Engine::kFull}) {
      const Totals naive(kA100, transpose_with(kTurned, body), engine);
      EXPECT_EQ(naive.at("l1", Role::kC).writes, 32 * kTransposeRequests) << body;
    }
  }
}

TEST(GpuLanes, ATileThatIsReadDownItsColumnsNeedsPadding) {
  const auto tiled = [](int pad) {
    return Totals(
        kA100,
        transpose_with(fmt::format("{}buffer t in=shared role=a shape=32x32 pad={}", kTurned, pad),
                       "sts t[r,c], v[r,c]\nbarrier\nlds w[r,c], t[r,c]\nstg Y[r,c], w[r,c]"));
  };
  const Totals plain = tiled(0);
  const Totals padded = tiled(1);
  EXPECT_EQ(plain.counter("bank_conflicts"), 31 * kTransposeRequests);
  EXPECT_EQ(padded.counter("bank_conflicts"), 0);
  EXPECT_EQ(padded.at("l1", Role::kC).writes, 4 * kTransposeRequests);
  EXPECT_LT(padded.cycles(), plain.cycles());
  EXPECT_LT(plain.cycles(), Totals(kA100, transpose_with("", "stg Y[r,c], v[r,c]")).cycles());
}

// A warp makes `rows` x `cols` results, from global memory.
std::string product_with(int side, int rows, int cols, int a_copies, int b_copies) {
  return fmt::format(R"(program arch=gpu name=product dtype=fp32 {{
  tensor A role=a shape={0}x{0} address=0x0
  tensor B role=b shape={0}x{0} address=0x10000000
  tensor C role=c shape={0}x{0} address=0x20000000
  buffer ra in=registers role=a shape={1}x1 copies={3}
  buffer rb in=registers role=b shape=1x{2} copies={4}
  buffer rc in=registers role=c shape={1}x{2}
  parallel m in 0:{0} by 32 {{
  parallel n in 0:{0} by 32 {{
  warps wm in m by {1} {{
  warps wn in n by {2} {{
    mov rc, 0
    loop k in 0:{0} by 1 {{
      ldg ra[wm,k], A[wm,k]
      ldg rb[k,wn], B[k,wn]
      fma rc[wm,wn], ra[wm,k], rb[k,wn]
    }}
    stg C[wm,wn], rc[wm,wn]
  }}
  }}
  }}
  }}
}})",
                     side, rows, cols, a_copies, b_copies);
}

TEST(GpuLanes, CoalescingGainsSeveralTimes) {
  EXPECT_GT(Totals(kA100, product_with(4096, 32, 1, 1, 32)).cycles(),
            4 * Totals(kA100, product_with(4096, 1, 32, 32, 1)).cycles());
}

// 4 x 8 lanes each need 4 elements of A and 4 of B.
TEST(GpuLanes, CopiesThatAreLeftOutAreMadeAllTheSame) {
  const Totals stated("textbook-gpu", product_with(32, 16, 32, 8, 4));
  EXPECT_EQ(stated.instructions("ldg"), 2 * 32 * (4 + 4));
  for (const Engine engine : {Engine::kFast, Engine::kRtl}) {
    const Totals unstated("textbook-gpu", product_with(32, 16, 32, 1, 1), engine, true);
    EXPECT_EQ(unstated.instructions("ldg"), stated.instructions("ldg"));
    EXPECT_EQ(unstated.cycles(), stated.cycles());
    EXPECT_TRUE(unstated.verified().ok());
  }
}

TEST(GpuLanes, OnlyAProductHandsATensorOverInRegisters) {
  const std::string fused =
      lowered(kA100, "gemm m=64 n=64 k=64\nvector kind=relu rows=64 cols=64 fuse=1");
  const std::string second = fused.substr(fused.rfind("program "));
  EXPECT_EQ(error_of(kA100, fused), "");
  EXPECT_EQ(error_of(kA100, "gemm m=64 n=64 k=8\n" + second), "");
  EXPECT_CONTAINS(error_of(kA100, second), "t:2: X cannot have home=fused: no product comes");
  EXPECT_CONTAINS(error_of(kA100, "gemm m=8 n=8 k=8\n" + second), "the op before it gives 64");
  EXPECT_CONTAINS(error_of(kA100, "gemm m=64 n=64 k=8\nrepeat 2 {\n" + second + "}"), "no product");
  const std::string free = edited(product_with(64, 1, 32, 32, 1), "0x0", "0x0 home=fused");
  EXPECT_CONTAINS(error_of(kA100, "gemm m=64 n=64 k=8\n" + free), "is not elementwise");
}

}  // namespace
}  // namespace archsim::test
