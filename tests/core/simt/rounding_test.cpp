#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cfenv>
#include <cmath>
#include <random>

#include "tests/support/kernel_run.hpp"

namespace archsim::test {
namespace {

// The host's own rounding modes are the reference. Volatiles keep each operation under its mode.
template <class Real>
std::vector<double> on_host(int mode, const std::vector<Real>& in) {
  std::vector<double> out;
  for (std::size_t at = 0; at < in.size(); at += 3) {
    const volatile Real a = in[at];
    const volatile Real b = in[at + 1];
    const volatile Real c = in[at + 2];
    std::fesetround(mode);
    const std::array<volatile Real, 5> results = {a + b, a * b, a / b, std::fma(a, b, c),
                                                  std::sqrt(std::abs(a))};
    std::fesetround(FE_TONEAREST);
    for (const Real result : results) out.push_back(result);
  }
  return out;
}

template <class Real>
void check_every_mode(const std::string& type, const std::string& letter) {
  const Real most = std::numeric_limits<Real>::max();
  std::vector<Real> in = {most, most, 1, -most, 0.5, -most, 1, 3, -3, 4, 2, 1};
  std::mt19937 bits(1);  // NOLINT(bugprone-random-generator-seed): the same on every run
  std::string list;
  while (in.size() < 96) {
    const auto exponent = static_cast<int>(bits() % 60) - 60;
    in.push_back(static_cast<Real>(std::ldexp(static_cast<std::int32_t>(bits()) / 3.0, exponent)));
  }
  for (const Real value : in) list += fmt::format("{:a},", static_cast<double>(value));
  for (const auto& [name, mode] :
       {std::pair{"rz", FE_TOWARDZERO}, {"rd", FE_DOWNWARD}, {"ru", FE_UPWARD}}) {
    const KernelRun run(
        fmt::format(R"(__device__ {0} in[] = {{{1}}};
          __global__ void k(double* out) {{
            const {0} a = in[3 * threadIdx.x], b = in[3 * threadIdx.x + 1], c = in[3 * threadIdx.x + 2];
            out += 5 * threadIdx.x;
            out[0] = __{2}add_{3}(a, b), out[1] = __{2}mul_{3}(a, b), out[2] = __{2}div_{3}(a, b);
            out[3] = __fma{4}_{3}(a, b, c), out[4] = __{2}sqrt_{3}(a < 0 ? -a : a);
          }})",
                    type, list, letter, name, letter == "f" ? "f" : ""),
        "array name=out dtype=fp64 count=160\nkernel file=k.cu grid=1 block=32 args=out");
    EXPECT_EQ(run.out(), on_host(mode, in)) << type << name << run.finished.err;
  }
}

TEST(KernelRounding, FloatsRoundAsTheHostsModesDo) { check_every_mode<float>("float", "f"); }
TEST(KernelRounding, DoublesRoundAsTheHostsModesDo) { check_every_mode<double>("double", "d"); }

TEST(KernelRounding, ConversionsRoundEachWay) {
  const KernelRun run(R"(__global__ void k(double* out, int odd, float half, double third) {
      out[0] = __int2float_rz(odd), out[1] = __int2float_ru(odd), out[2] = __int2float_rd(-odd);
      out[3] = __float2int_rd(-half), out[4] = __float2int_ru(half), out[5] = __float2int_rz(-half);
      out[6] = __double2float_ru(third) - __double2float_rd(third);
    })",
                      "array name=out dtype=fp64 count=7\nkernel file=k.cu grid=1 block=1 "
                      "args=\"out 16777217 2.5 0.3333333333\"");
  EXPECT_EQ(run.out(), (std::vector<double>{16777216, 16777218, -16777218, -3, 3, -2, 0x1p-25}))
      << run.finished.err;
}

}  // namespace
}  // namespace archsim::test
