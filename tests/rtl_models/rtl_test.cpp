#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdlib>

#include "tests/support/property.hpp"
#include "tests/support/runs.hpp"

namespace archsim::test {
namespace {

class RtlModel : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Rtl, RtlModel, testing::Values("cpu", "gpu", "tpu"),
                         [](const auto& each) { return each.param; });

void require_agreement(const std::string& machine, const std::string& trace) {
  const Totals rtl(machine, trace, Engine::kRtl, true);
  const Totals step(machine, trace, Engine::kStep);
  require(rtl.verified().ok(), rtl.verified().fault.problem);
  require(rtl.cycles() == step.cycles(),
          fmt::format("rtl took {} cycles and step {}", rtl.cycles(), step.cycles()));
  require(rtl.result().memory == step.result().memory, "accesses differ");
  require(rtl.result().stack == step.result().stack, "cycles by cause differ");
  require(rtl.result() == step.result(), "other counters differ");
}

TEST_P(RtlModel, EqualsStepAndGetsTheRightProduct) {
  const std::map<std::string, std::string> within_reach = {
      {"tpu", " array.count=1"},
      {"gpu", " memory.ideal=true"},
      {"cpu", " memory.ideal=true core.out_of_order=false"}};
  check_property(GetParam() == "tpu" ? 300 : 120, [&] {
    const std::string machine =
        random_machine(GetParam()) + " cores=1" + within_reach.at(GetParam());
    const std::string trace = random_product(GetParam() == "tpu" ? 30'000 : 8000);
    note(machine + "\n" + trace);
    require_agreement(machine, trace);
  });
}

TEST_P(RtlModel, RunsTheHandWrittenProgram) {
  EXPECT_NO_THROW(
      require_agreement("textbook-" + GetParam(), bundled(GetParam() + "_by_hand.trace")));
}

// B's tile is small, and is loaded narrow but could be stored wide.
TEST(Rtl, AWarpStoresToSharedMemoryOnlyWhatItLoaded) {
  EXPECT_NO_THROW(
      require_agreement("v100-sxm2 cores=1 memory.ideal=true sm.max_warps=8 sm.fma_latency=1 "
                        "sm.shared_latency=1 sm.fma_lanes=16 kernel.fma_tiles=128x16x16/32x16/2",
                        gemm(35, 1, 7, "batch=5 beta=1 dtype=fp32")));
}

TEST(Rtl, AgreesOnTheMainJob) {
  EXPECT_NO_THROW(require_agreement("tpu-v1", bundled("gemm_1024.trace")));
}

TEST(Rtl, RefusesWhatItCannotRun) {
  const TempDir dir;
  const std::vector<std::pair<Names, std::string>> cases = {
      {{"--machine", "tpu-v4"}, "cores=1"},
      {{"--machine", "tpu-v4", "--set", "cores=1"}, "array.count=1"},
      {{"--arch", "tpu", "--set", "array.rows=257"}, "up to 256 x 256"},
      {{"--arch", "cpu", "--set", "cores=1"}, "in-order"},
      {{"--arch", "gpu", "--set", "cores=1"}, "memory.ideal=true"},
      {{"--machine", "textbook-gpu", "--array-view", "-"}, "only on a tpu"},
      {{"--arch", "tpu", "--array-view", "-"}, "use --vcd"},
      {{"--arch", "tpu", "--vcd", dir.path("x"), "--window", "9000:"}, "before the window"},
  };
  for (auto [arguments, reason] : cases) {
    arguments.insert(arguments.end(), {"--engine", "rtl", "--trace", "tiny.trace"});
    const Finished run = archsim(arguments);
    EXPECT_EQ(run.status, 2);
    EXPECT_CONTAINS(run.err, reason);
  }
  const TempDir other;
  const std::string relu = other.write("relu.trace", "vector kind=relu rows=4 cols=4");
  EXPECT_CONTAINS(archsim({"--arch", "tpu", "--engine", "rtl", "--trace", relu}).err,
                  "not vector ops");
  EXPECT_TRUE(std::filesystem::is_empty(dir.path("")));
}

TEST(Rtl, TheTextViewShowsEachCycleOfTheWindow) {
  const Finished run = archsim({"--machine", "textbook-tpu", "--trace", "tiny.trace",
                                "--array-view", "-", "--window", "3:10"});
  EXPECT_TRUE(run.out.starts_with("cycle 3: weight_load\n")) << run.out;
  EXPECT_CONTAINS(run.out, "|  shadow  103  -94   39 -111\n");  // B[0,0], B[1,1], B[2,2], B[3,3]
  EXPECT_CONTAINS(run.out, "cycle 4: compute\n");
  EXPECT_CONTAINS(run.out.substr(run.out.find("cycle 10: fill_drain")), "  out ");
  EXPECT_FALSE(contains(run.out.substr(0, run.out.find("cycle 10")), "  out "));
  EXPECT_FALSE(contains(run.out, "cycle 11"));
}

TEST_P(RtlModel, GtkWaveReadsItsWaveform) {
  const TempDir dir;
  const std::string trace = dir.write("t", gemm(8, 8, 8));
  ASSERT_EQ(archsim({"--machine", "textbook-" + GetParam(), "--trace", trace, "--vcd",
                     dir.path("run.vcd"), "--window", "2:20"})
                .status,
            0);
  ASSERT_TRUE(dir.shell("vcd2fst run.vcd run.fst && fst2vcd run.fst > again.vcd"))
      << read_file(dir.path("log"));
  const std::string again = read_file(dir.path("again.vcd"));
  EXPECT_CONTAINS(again, GetParam() == "tpu" ? "$scope module pe_3_3 " : " lane_7 ");
  EXPECT_CONTAINS(again, "\n#2000\n");
  EXPECT_CONTAINS(again, "\n#20000\n");
  EXPECT_FALSE(contains(again, "\n#1000\n") || contains(again, "\n#21500\n"));
}

TEST(Rtl, TheVerilogArrayPassesItsStimulusAndABrokenOneFails) {
  const TempDir dir;
  const std::string mesh = read_file(source_dir() / "rtl_models/verilog/mesh.v");
  const auto passes = [&](const std::string& design) {
    return dir.shell(fmt::format("iverilog -o bench '{}' '{}' && vvp bench",
                                 (source_dir() / "rtl_models/verilog/mesh_tb.v").string(),
                                 dir.write("mesh.v", design)));
  };
  for (const std::string dataflow : {"ws", "os", "is"}) {
    for (const std::string overlap : {"true", "false"}) {
      const Finished run =
          archsim({"--machine", "textbook-tpu", "--set", "array.rows=3", "--set", "array.cols=5",
                   "--set", "array.dataflow=" + dataflow, "--set", "array.overlap=" + overlap,
                   "--trace", dir.write("t", gemm(7, 9, 8)), "--stimulus", dir.path("")});
      ASSERT_EQ(run.status, 0) << run.err;
      EXPECT_TRUE(passes(mesh)) << read_file(dir.path("log"));
      EXPECT_CONTAINS(read_file(dir.path("log")), "PASS");
      EXPECT_FALSE(passes(edited(mesh, "addend + from_left", "addend - from_left")));
      EXPECT_CONTAINS(read_file(dir.path("log")), "FAIL in cycle");
    }
  }
}

}  // namespace
}  // namespace archsim::test
