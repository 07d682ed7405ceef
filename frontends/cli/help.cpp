#include "frontends/cli/help.hpp"

#include <fmt/format.h>

#include "archsim/support/words.hpp"

namespace archsim {
namespace {

constexpr std::size_t kScreenWidth = 80;

// `line` is what stands before the text.
void write_wrapped(std::ostream& out, std::string line, std::size_t indent, std::string_view text) {
  for (const std::string_view word : split(text, ' ')) {
    if (line.size() + 1 + word.size() > kScreenWidth) out << std::exchange(line, "") << '\n';
    line.resize(std::max(line.size() + 1, indent), ' ');
    line += word;
  }
  out << line << '\n';
}

void write_examples(std::ostream& out, const Names& examples) {
  for (const std::string& example : examples) out << "  archsim " << example << '\n';
}

void write_option(std::ostream& out, const Option& option, bool in_full) {
  constexpr std::size_t kIndent = 24;
  constexpr std::size_t kLongestType = 16;
  std::string start = "  " + option.type;
  if (option.names.starts_with('-')) {
    const bool is_long = !in_full && option.type.size() > kLongestType && option.help.size() > 30;
    start = fmt::format("  {} {}", option.names, is_long ? "..." : option.type);
  }
  start.erase(start.find_last_not_of(' ') + 1);
  const bool is_cut = !in_full && option.help.size() > kScreenWidth;
  write_wrapped(
      out, start + ' ', kIndent,
      is_cut ? option.help.substr(0, option.help.rfind(' ', kScreenWidth - kIndent - 4)) + " ..."
             : option.help);
}

}  // namespace

std::string_view last_name_of(const Option& option) { return split(option.names, ',').back(); }

void write_overview(std::ostream& out) {
  out << "archsim simulates a CPU, a GPU, a TPU or a spatial accelerator, cycle by cycle.\n";
  write_examples(out,
                 {commands()[0].examples[0], commands()[1].examples[0], commands()[2].examples[0]});
  out << "\nCommands:\n";
  for (const CommandEntry& entry : commands())
    out << fmt::format("  {:<10}{}\n", entry.name, entry.help);
  out << "\narchsim COMMAND --help shows a command's options, and --version the version.\n";
}

void write_help(std::ostream& out, const CommandEntry& entry, bool in_full) {
  const std::unique_ptr<Command> command = entry.make();
  Options options;
  command->declare(options);
  out << entry.help << ":\n";
  write_examples(out, entry.examples);
  out << '\n';
  Names others;
  for (const Option& option : options) {
    if (in_full || entry.main_options.empty() ||
        is_among(last_name_of(option), entry.main_options)) {
      write_option(out, option, in_full);
    } else {
      others.emplace_back(last_name_of(option));
    }
  }
  if (others.empty()) return;
  out << '\n';
  write_wrapped(out, "--help-all also describes", 2, join(others, " "));
}

}  // namespace archsim
