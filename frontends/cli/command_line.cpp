#include <CLI/CLI.hpp>
#include <algorithm>
#include <new>

#include "archsim/support/error.hpp"
#include "archsim/support/words.hpp"
#include "core/simt/execution/launch.hpp"
#include "core/support/embedded.hpp"
#include "core/support/version.hpp"
#include "frontends/cli/commands.hpp"
#include "frontends/cli/files.hpp"
#include "frontends/cli/help.hpp"
#include "frontends/cli/sweep_part_command.hpp"
#include "frontends/readers/file_guard.hpp"

namespace archsim {
namespace {

constexpr int kBadInput = 2;

void add_option(CLI::App& parser, const Option& option) {
  if (bool* const* flag = std::get_if<bool*>(&option.value)) {
    parser.add_flag(option.names, **flag, option.help);
  } else if (Names* const* list = std::get_if<Names*>(&option.value)) {
    parser.add_option(option.names, **list, option.help)
        ->type_name(option.type)
        ->allow_extra_args(option.names[0] != '-');
  } else if (const auto* reader = std::get_if<Option::Reader>(&option.value)) {
    // CLI11's own numbers would take 010 for 8, and refuse 1e6.
    const auto read = [read = *reader](const std::string& text) {
      if (!text.empty()) read(text);
    };
    parser.add_option_function<std::string>(option.names, read, option.help)
        ->type_name(option.type);
  } else {
    parser.add_option(option.names, *std::get<std::string*>(option.value), option.help)
        ->type_name(option.type);
  }
}

bool has_option(const CommandEntry& entry, std::string_view name) {
  const std::unique_ptr<Command> command = entry.make();
  Options options;
  command->declare(options);
  return std::ranges::count(options, name, last_name_of) > 0;
}

// What a word most likely is, where it stands alone.
std::string guess_at(const std::string& word) {
  if (word.ends_with(".toml")) return "--machine " + printable(word);
  if (word.ends_with(".cu")) return "archsim cuda " + printable(word);
  std::error_code unknown;
  const auto is_bundled = [&](const EmbeddedFile& file) { return file.name == word + ".trace"; };
  const bool is_file = std::filesystem::path(word).has_extension() ||
                       std::filesystem::exists(word, unknown) ||
                       std::ranges::any_of(bundled_traces(), is_bundled);
  return is_file && !contains(word, "=") ? "--trace " + printable(word) : "";
}

void reject_extras(const CLI::App& command, const CommandEntry& entry) {
  const Names extras = command.remaining();
  if (extras.empty()) return;
  const std::string& word = extras.front();
  if (!word.starts_with('-')) {
    const std::string guess = has_option(entry, "--trace") ? guess_at(word) : "";
    if (!guess.empty()) fail("{} belongs to no option; did you mean {}?", quote(word), guess);
    fail("{} belongs to no option; see archsim {} --help", quote(word), entry.name);
  }
  const std::string name = word.substr(0, word.find('='));
  if (name == "--vary") fail("{} has no --vary; did you mean archsim sweep?", entry.name);
  if (name == "--machines")
    fail("{} has no --machines; did you mean archsim compare, or --machine?", entry.name);
  Names options;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& each : option->get_lnames()) options.push_back("--" + each);
  }
  fail_unknown("option", name, options);
}

// The positional argument that takes any number of words; null if there is none.
Names* positional_list(const Options& options) {
  for (const Option& option : options) {
    Names* const* list = std::get_if<Names*>(&option.value);
    if (list != nullptr && !option.names.starts_with('-')) return *list;
  }
  return nullptr;
}

int dispatch(Names words, const Console& console) {
  if (words.empty() || is_among(words[0], "--help -h help")) {
    write_overview(words.empty() ? console.err : console.out);
    if (words.empty()) fail("give a machine and a trace");
    return 0;
  }
  if (words[0] == "--version") {
    console.out << "archsim " << version() << '\n';
    return 0;
  }

  Names names;
  for (const CommandEntry& entry : commands()) names.emplace_back(entry.name);
  if (words[0].starts_with('-')) words.insert(words.begin(), names[0]);
  if (std::ranges::count(names, words[0]) == 0 && !guess_at(words[0]).empty())
    fail("{} is no command; did you mean {}?", quote(words[0]), guess_at(words[0]));
  const CommandEntry unlisted = {"sweep-part", "For the Python package", make_sweep_part_command};
  const CommandEntry& entry =
      words[0] == unlisted.name ? unlisted : commands()[choose("command", words[0], names)];
  const std::unique_ptr<Command> command = entry.make();
  Options options;
  command->declare(options);
  CLI::App parser;
  parser.allow_extras()->set_help_flag("-h,--help");
  parser.set_help_all_flag("--help-all");
  for (const Option& option : options) add_option(parser, option);

  // What follows -- is never an option. CLI11 would split a word such as [a,b] there.
  Names* const list = positional_list(options);
  const auto mark = list != nullptr ? std::ranges::find(words, "--") : words.end();
  const Names plain(mark == words.end() ? mark : mark + 1, words.end());
  try {
    parser.parse(Names(std::make_reverse_iterator(mark), words.rend() - 1));
  } catch (const CLI::Success& request) {
    write_help(console.out, entry, request.get_name() == "CallForAllHelp");
    return 0;
  } catch (const CLI::ParseError& error) {
    fail("{}; see archsim {} --help", printable(error.what()), entry.name);
  }
  reject_extras(parser, entry);
  if (list != nullptr) list->insert(list->end(), plain.begin(), plain.end());
  return command->run(console);
}

}  // namespace

int run_command_line(Names words, const Console& console) {
  try {
    const FileGuard guard;
    const int status = dispatch(std::move(words), console);
    if (!console.out.flush()) fail_to_write("standard output");
    return status;
  } catch (const simt::KernelFault& fault) {
    console.err << fault.describe() << '\n';
    return 1;
  } catch (const InputError& error) {
    console.err << error.describe() << '\n';
  } catch (const std::bad_alloc&) {
    console.err << "archsim: this machine has too little memory for that input\n";
  }
  return kBadInput;
}

}  // namespace archsim
