#pragma once

#include "frontends/cli/command.hpp"

namespace archsim {

struct CommandEntry {
  const char* name;
  const char* help;
  std::unique_ptr<Command> (*make)();
  Names examples = {};  // each without the program's name
  // The options that --help describes, with spaces between; it only names the rest. Empty for all.
  std::string_view main_options = {};
};

// Every command. The first is the default one.
const std::vector<CommandEntry>& commands();

std::unique_ptr<Command> make_run_command();
std::unique_ptr<Command> make_compare_command();
std::unique_ptr<Command> make_sweep_command();
std::unique_ptr<Command> make_serve_command();
std::unique_ptr<Command> make_cuda_command();
std::unique_ptr<Command> make_ptx_command();
std::unique_ptr<Command> make_lab_command();
std::unique_ptr<Command> make_grade_command();
std::unique_ptr<Command> make_lower_command();
std::unique_ptr<Command> make_machines_command();
std::unique_ptr<Command> make_import_command();
std::unique_ptr<Command> make_scalesim_command();
std::unique_ptr<Command> make_timeloop_command();
std::unique_ptr<Command> make_validate_command();

// Runs a command line, given without the program's name, and returns the exit status.
int run_command_line(Names words, const Console& console);

}  // namespace archsim
