#pragma once

#include <toml++/toml.h>

#include <vector>

#include "frontends/readers/source_text.hpp"

// TOML as archsim's files use it: every value is text, as on the command line. Errors have a line,
// and the caller gives them a file.
namespace archsim {

constexpr std::int64_t kMaxTomlBytes = 1 << 20;

// One `key = value`.
struct TomlEntry {
  std::string key;  // with its tables' names before it, in lower case
  std::string value;
  std::string comment;
  int line = 0;
};

toml::table parse_toml(const SourceText& source);

inline int line_of(const toml::node& node) { return static_cast<int>(node.source().begin.line); }
// A list has commas between its items.
std::string toml_text(const toml::node& node);
// In the file's order. Comments are found in `text`, which the table came from.
std::vector<TomlEntry> toml_entries(const toml::table& table, std::string_view text = {});

}  // namespace archsim
