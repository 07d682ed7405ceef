#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "core/support/embedded.hpp"
#include "frontends/cli/progress_line.hpp"
#include "frontends/readers/machine_reader.hpp"
#include "tests/support/runs.hpp"

namespace archsim::test {
namespace {

using Json = nlohmann::json;

Json json_of(Names arguments) {
  arguments.insert(arguments.end(), {"--format", "json"});
  const Finished run = archsim(arguments);
  EXPECT_EQ(run.status, 0) << run.err;
  return Json::parse(run.out);
}

TEST(Json, HasTheFieldsThatScriptsRelyOn) {
  const std::map<std::string, Names> teaching = {
      {"tpu", {"mapping_efficiency"}},
      {"gpu", {"occupancy", "active_lane_fraction", "transactions_per_request", "bank_conflicts"}},
      {"cpu", {"l1_miss_rate"}}};
  for (const auto& [arch, counters] : teaching) {
    const Json json = json_of({"--arch", arch, "--trace", "mlp.trace", "--define", "batch=8"});
    EXPECT_EQ(json.at("schema"), 1);
    EXPECT_EQ(json.at("engine"), "fast");
    EXPECT_EQ(json.at("machine").at("arch"), arch);
    const Json& hidden = json.at("ops").at(2);
    EXPECT_EQ(hidden.at("count"), 3);
    EXPECT_EQ(hidden.at("m"), 8);
    EXPECT_EQ(hidden.at("macs"), 3 * 8 * 2048 * 2048);
    const Json& total = json.at("total");
    std::int64_t by_op = 0;
    for (const Json& op : json.at("ops")) by_op += op.at("cycles").get<std::int64_t>();
    std::int64_t by_cause = 0;
    for (const Json& cycles : total.at("breakdown")) by_cause += cycles.get<std::int64_t>();
    EXPECT_EQ(total.at("cycles"), by_op);
    EXPECT_EQ(total.at("cycles"), by_cause);
    EXPECT_DOUBLE_EQ(total.at("seconds").get<double>() * 1e6 *
                         json.at("machine").at("config").at("clock_mhz").get<double>(),
                     by_op);
    for (const char* cause : {"launch", "compute", "memory", "dependency", "sync"}) {
      EXPECT_TRUE(total.at("breakdown").contains(cause));
    }
    for (const std::string& counter : counters) EXPECT_TRUE(total.at(counter).is_number());
    EXPECT_GT(total.at("memory").at("dram").at("b").at("read_bytes"), 0);
    EXPECT_GT(total.at("ipc"), 0);
    EXPECT_GT(total.at("instructions").at("max"), 0);
  }
}

TEST(Reports, DoNotDependOnJobs) {
  for (const char* format : {"json", "csv"}) {
    const auto with = [&](const char* jobs) {
      return archsim({"run", "--arch", "gpu", "--trace", "mlp.trace", "--format", format, "--jobs",
                      jobs})
          .out;
    };
    EXPECT_GT(with("1").size(), 1000);
    EXPECT_EQ(with("1"), with("5"));
  }
}

TEST(Reports, AMissingTypeIsNoted) {
  const Names arguments = {"--arch", "tpu", "--trace", "tiny.trace", "--dtype", "fp32"};
  EXPECT_EQ(archsim(arguments).err, "note: tpu-v1 has no fp32; those ops run in int8\n");
  EXPECT_CONTAINS(archsim(arguments).out, "has no fp32");
  EXPECT_EQ(json_of(arguments).at("ops").at(0).at("dtype"), "int8");
  EXPECT_EQ(json_of({"--machine", "v100-sxm2", "--trace", "tiny", "--dtype", "tf32"})
                .at("ops")
                .at(0)
                .at("dtype"),
            "fp32");
}

TEST(Reports, NamesStayText) {
  const TempDir dir;
  const std::string trace = dir.write("t", R"(gemm name="=1+1,\"x\"\x1b" m=1 n=1 k=1)");
  EXPECT_EQ(json_of({"--arch", "cpu", "--trace", trace}).at("ops").at(0).at("name"),
            "=1+1,\"x\"\x1b");
  EXPECT_CONTAINS(archsim({"--arch", "cpu", "--trace", trace, "--format", "csv"}).out,
                  "\nepyc-7742,\"'=1+1,\"\"x\"\"\x1b\",gemm,");
  EXPECT_FALSE(contains(archsim({"--arch", "cpu", "--trace", trace}).out, "\x1b"));
}

TEST(Reports, TextFitsAScreenForEveryBundledTrace) {
  for (const EmbeddedFile& file : bundled_traces()) {
    for (const std::string arch : {"cpu", "gpu", "tpu"}) {
      const bool by_hand = contains(std::string(file.name), "by_hand");
      if ((by_hand && !file.name.starts_with(arch)) || file.name.starts_with("cuda_")) continue;
      const Finished run = archsim({"--arch", arch, "--trace", std::string(file.name)});
      EXPECT_EQ(run.status, 0) << run.err;
      const std::string without_notes = run.out.substr(0, run.out.find("\nnote "));
      EXPECT_LE(std::ranges::count(without_notes, '\n'), 55) << run.out;
      for (const std::string_view line : split(run.out, '\n')) EXPECT_LE(line.size(), 80) << line;
    }
  }
}

TEST(Reports, TheBottleneckTellsBandwidthFromLatency) {
  const auto bottleneck = [](const Names& arguments) {
    return json_of(arguments).at("total").at("bottleneck").get<std::string>();
  };
  EXPECT_CONTAINS(bottleneck({"--arch", "tpu", "--trace", "gemm_1024.trace"}), "memory bandwidth");
  EXPECT_CONTAINS(bottleneck({"--arch", "cpu", "--set", "launch_us=0", "--trace", "tiny.trace"}),
                  "DRAM is busy for only");
  EXPECT_CONTAINS(bottleneck({"--arch", "gpu", "--trace", "tiny.trace"}), "launch");
}

TEST(CommandLine, BadUsageIsStatusTwoWithNothingOnStdout) {
  const std::vector<std::pair<Names, std::string>> cases = {
      {{}, "give a machine"},
      {{"--trace", "tiny.trace"}, "--arch"},
      {{"--arch", "tpu"}, "--trace"},
      {{"--arch", "npu", "--trace", "tiny.trace"}, "cpu, gpu, tpu"},
      {{"--arch", "tpu", "--trace", "absent.trace"}, "absent.trace: no such file"},
      {{"--arch", "tpu", "--trace", "."}, "directory"},
      {{"--arch", "tpu", "--tarce", "tiny.trace"}, "did you mean '--trace'"},
      {{"--arch", "tpu", "--machine", "v100-sxm2", "--trace", "tiny.trace"}, "is a gpu"},
      {{"--arch", "tpu", "--trace", "tiny.trace", "--set", "cores=0"}, "cores must be at least 1"},
      {{"--arch", "tpu", "--trace", "tiny.trace", "--set", "cores"}, "NAME=VALUE"},
      {{"--arch", "tpu", "--trace", "tiny.trace", "--jobs", "0"}, "--jobs"},
      {{"--arch", "tpu", "--trace", "tiny.trace", "--format", "jsno"}, "did you mean 'json'"},
      {{"--arch", "tpu", "--trace", "tiny.trace", "-o", "/no/such/folder/x"}, "cannot write"},
      {{"--machine", "v100-sxm2", "--trace", "tiny.trace", "--set", "partition=1g.5gb"}, "MIG"},
      {{"lowr"}, "did you mean 'lower'"},
  };
  for (const auto& [arguments, cause] : cases) {
    const Finished run = archsim(arguments);
    EXPECT_EQ(run.status, 2);
    EXPECT_EQ(run.out, "");
    EXPECT_CONTAINS(run.err, cause);
  }
}

TEST(CommandLine, AnOutputFileIsReplacedWholeOrNotAtAll) {
  const TempDir dir;
  const std::string out = dir.write("out", "precious");
  const std::string trace =
      dir.write("t", gemm(1, 1, 1) + edited(bundled("tpu_by_hand.trace"), "clear sums", ""));
  EXPECT_EQ(archsim({"lower", "--arch", "tpu", "--trace", trace, "-o", out}).status, 2);
  EXPECT_EQ(archsim({"--arch", "tpu", "--trace", trace, "-o", out}).status, 2);
  EXPECT_EQ(read_file(out), "precious");
  EXPECT_CONTAINS(archsim({"lower", "--arch", "tpu", "--trace", trace, "-o", trace}).err,
                  "already uses that file");
  EXPECT_EQ(archsim({"--arch", "tpu", "--trace", "tiny.trace", "-o", out}).out, "");
  EXPECT_EQ(read_file(out), archsim({"--arch", "tpu", "--trace", "tiny.trace"}).out);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(dir.path("")), {}), 2);
}

TEST(CommandLine, ADramTraceCoversEveryOpAndRepeatInOrder) {
  const TempDir dir;
  const std::string trace = dir.write("t", "repeat 2 { gemm m=8 n=8 k=16 }\ngemm m=4 n=4 k=4");
  const Json total =
      json_of({"--arch", "cpu", "--trace", trace, "--dram-trace", dir.path("requests")})
          .at("total");
  std::int64_t transactions = 0;
  for (const Json& operand : total.at("memory").at("dram")) {
    transactions +=
        operand.at("reads").get<std::int64_t>() + operand.at("writes").get<std::int64_t>();
  }
  std::istringstream lines(read_file(dir.path("requests")));
  std::vector<std::int64_t> cycles;
  for (std::string address, kind; lines >> address >> kind;) lines >> cycles.emplace_back();
  ASSERT_EQ(std::ssize(cycles), transactions);
  EXPECT_TRUE(std::ranges::is_sorted(cycles));
  EXPECT_GT(cycles.back(), total.at("cycles").get<std::int64_t>() * 2 / 3);
  EXPECT_LE(cycles.back(), total.at("cycles"));
}

TEST(CommandLine, ProgressIsPaintedAndThenErased) {
  for (const bool is_terminal : {true, false}) {
    std::ostringstream screen;
    Progress progress;
    {
      ProgressLine line({screen, screen, is_terminal}, {});
      line.follow(progress);
      progress.ops_total += 3;
      progress.ops_done += 1;
      progress.cycles_clocked += 12'345;
    }
    progress.ops_done += 1;
    EXPECT_EQ(contains(screen.str(), "1 of 3 distinct ops done, 12,345 cycles"), is_terminal);
    EXPECT_EQ(screen.str().ends_with("\r\x1b[K"), is_terminal);
  }
}

TEST(Docs, NameEverySettingInstructionAndMetric) {
  for (const std::string arch : {"cpu", "gpu", "tpu", "spatial"}) {
    const Machine machine = load_machine("textbook-" + arch);
    std::string settings;
    for (const char* name : {"settings.md", "energy.md", "mapping.md", "systems.md", "spatial.md"})
      settings += read_file(source_dir() / "docs" / name);
    const std::string page = read_file(source_dir() / "docs" / (arch + ".md")) +
                             read_file(source_dir() / "docs" / "programs.md");
    const std::string metrics = read_file(source_dir() / "docs" / "metrics.md");
    const auto expect_named = [](const std::string& doc, std::string_view name) {
      EXPECT_TRUE(contains(doc, "`" + std::string(name))) << name;
    };
    for (const Setting& setting : machine.settings.all()) {
      EXPECT_TRUE(contains(settings, setting.help)) << setting.key;
    }
    for (const InstructionSpec& spec : machine.model->instruction_set().instructions) {
      expect_named(page, spec.name);
    }
    for (const auto& cause : machine.model->schema().causes) expect_named(metrics, cause.name);
    for (const auto& counter : machine.model->schema().counters) {
      expect_named(metrics, counter.name.substr(0, counter.name.find("_bytes.")));
    }
    for (const std::string& level : machine.model->schema().levels) {
      expect_named(metrics, level);
    }
  }
}

}  // namespace
}  // namespace archsim::test
