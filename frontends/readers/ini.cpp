#include "frontends/readers/ini.hpp"

#include "archsim/ops/limits.hpp"
#include "archsim/support/error.hpp"
#include "archsim/support/text.hpp"
#include "frontends/readers/blanks.hpp"

namespace archsim {
namespace {

// A comment starts with ; or # after a blank, outside quotes.
std::string_view bare_value(std::string_view value) {
  if (const std::string_view text = after_blanks(value); text.find_first_of("\"'") == 0) {
    const std::size_t end = text.find(text[0], 1);
    if (end != std::string_view::npos) return text.substr(1, end - 1);
  }
  for (const char* mark : {" #", "\t#", " ;", "\t;"}) value = value.substr(0, value.find(mark));
  return without_blanks(value);
}

}  // namespace

std::vector<IniEntry> read_ini(const SourceText& source) {
  std::vector<IniEntry> entries;
  int number = 0;
  for (const std::string_view whole : split(source.text, '\n')) {
    const std::string_view line = without_blanks(whole);
    const Place place{source.name, ++number};
    if (std::ssize(line) > limits::kLineBytes) {
      throw InputError(fmt::format("this line is over the limit of {} bytes", limits::kLineBytes),
                       place);
    }
    const bool is_section = line.starts_with('[');
    if (line.empty() || line.find_first_of("#;") == 0 ||
        (is_section && line.find(']') != std::string_view::npos))
      continue;
    const std::size_t sign = line.find_first_of("=:");
    if (is_section || sign == std::string_view::npos) {
      throw InputError(
          fmt::format("{} is not a setting; write key: value, or [section]", quote(line)), place);
    }
    entries.push_back({std::string(without_blanks(line.substr(0, sign))),
                       std::string(bare_value(line.substr(sign + 1))), number});
  }
  return entries;
}

}  // namespace archsim
