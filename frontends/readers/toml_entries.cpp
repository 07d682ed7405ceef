#include "frontends/readers/toml_entries.hpp"

#include <algorithm>

#include "archsim/support/error.hpp"

namespace archsim {
namespace {

// This also bounds how deep dotted keys can nest.
constexpr std::size_t kLongestLine = 4096;

void flatten(const toml::table& table, const std::string& prefix,
             const std::vector<std::string_view>& lines, std::vector<TomlEntry>& entries) {
  for (const auto& [name, node] : table) {
    const std::string key = prefix + lowercase(name.str());
    if (const toml::table* inner = node.as_table()) {
      flatten(*inner, key + ".", lines, entries);
      continue;
    }
    const toml::source_position end = node.source().end;
    const std::string_view last = end.line - 1 < lines.size() ? lines[end.line - 1] : "";
    const std::size_t hash = last.find('#', std::max<std::size_t>(end.column, 1) - 1);
    entries.push_back(
        {key, toml_text(node),
         hash == std::string_view::npos ? "" : std::string(trim(last.substr(hash + 1))),
         line_of(node)});
  }
}

}  // namespace

toml::table parse_toml(const SourceText& source) {
  const std::vector<std::string_view> lines = split(source.text, '\n');
  const auto too_long =
      std::ranges::find_if(lines, [](std::string_view line) { return line.size() > kLongestLine; });
  if (too_long != lines.end()) {
    fail_at(static_cast<int>(too_long - lines.begin()) + 1,
            "this line is over the limit of {} bytes", kLongestLine);
  }
  try {
    return toml::parse(source.text);
  } catch (const toml::parse_error& error) {
    fail_at(static_cast<int>(error.source().begin.line),
            "this is not TOML ({}); write key = 12, key = true or key = \"word\"",
            printable(error.description()));
  }
}

std::string toml_text(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
  if (const auto* whole = node.as_integer()) return std::to_string(whole->get());
  if (const auto* number = node.as_floating_point()) return fmt::format("{}", number->get());
  const auto* array = node.as_array();
  if (array == nullptr) {
    fail_at(line_of(node), "a value must be a number, a word, true or false, or a list");
  }
  Names items;
  for (const toml::node& item : *array) items.push_back(toml_text(item));
  return join(items, ",");
}

std::vector<TomlEntry> toml_entries(const toml::table& table, std::string_view text) {
  std::vector<TomlEntry> entries;
  flatten(table, "", split(text, '\n'), entries);
  std::ranges::stable_sort(entries, {}, &TomlEntry::line);
  for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
    const auto twin = std::ranges::find(entries.begin(), entry, entry->key, &TomlEntry::key);
    if (twin != entry) {
      fail_at(entry->line, "{} is set on line {} too; keep one", quote(entry->key), twin->line);
    }
  }
  return entries;
}

}  // namespace archsim
