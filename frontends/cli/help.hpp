#pragma once

#include "frontends/cli/commands.hpp"

// What --help prints. Each page starts with examples, and fits a screen of 80 x 24.
namespace archsim {

void write_overview(std::ostream& out);
// `in_full` describes every option, however long that gets.
void write_help(std::ostream& out, const CommandEntry& entry, bool in_full);

// An option's long name, such as --output, or a positional argument's.
std::string_view last_name_of(const Option& option);

}  // namespace archsim
