#include "frontends/cli/help.hpp"

#include <gtest/gtest.h>

#include "tests/support/runs.hpp"

namespace archsim::test {
namespace {

void expect_one_screen(const std::string& page) {
  const std::vector<std::string_view> lines = split(page, '\n');
  EXPECT_LE(lines.size(), 24U) << page;
  for (const std::string_view line : lines) EXPECT_LE(line.size(), 80U) << line;
  EXPECT_TRUE(lines.at(1).starts_with("  archsim ")) << page;
}

TEST(Help, EachPageFitsAScreenAndLeadsWithExamples) {
  const std::string overview = archsim({"--help"}).out;
  expect_one_screen(overview);
  for (const CommandEntry& entry : commands()) {
    EXPECT_CONTAINS(overview, entry.help);
    const std::string page = archsim({entry.name, "--help"}).out;
    const std::string whole = archsim({entry.name, "--help-all"}).out;
    expect_one_screen(page);
    const std::unique_ptr<Command> command = entry.make();
    Options options;
    command->declare(options);
    for (const Option& option : options) {
      const std::string name(option.names.starts_with('-') ? last_name_of(option) : option.type);
      EXPECT_CONTAINS(page, name);
      EXPECT_CONTAINS(whole, name);
    }
  }
}

TEST(Help, EveryExampleUsesOnlyOptionsThatExist) {
  for (const CommandEntry& entry : commands()) {
    const std::string whole = archsim({entry.name, "--help-all"}).out;
    const std::string described = whole.substr(whole.find("\n\n"));
    for (const std::string& example : entry.examples) {
      for (const std::string_view word : split(example, ' ')) {
        if (word.starts_with('-')) {
          EXPECT_CONTAINS(described, std::string(word));
        }
      }
    }
  }
}

TEST(Help, AStrayWordGetsTheLikelyCommand) {
  EXPECT_CONTAINS(archsim({"--arch", "tpu", "--trace", "tiny", "--vary", "cores=1,2"}).err,
                  "archsim sweep");
  EXPECT_CONTAINS(archsim({"--arch", "tpu", "mine.trace"}).err, "--trace mine.trace");
  EXPECT_CONTAINS(archsim({"sweep", "--arch", "tpu", "tiny"}).err, "--trace tiny");
  EXPECT_CONTAINS(archsim({"net.onnx", "--arch", "tpu"}).err, "--trace net.onnx");
  EXPECT_CONTAINS(archsim({"--trace", "tiny", "mine.toml"}).err, "--machine mine.toml");
  EXPECT_CONTAINS(archsim({"add.cu"}).err, "archsim cuda add.cu");
}

}  // namespace
}  // namespace archsim::test
