#include "archsim/support/text.hpp"

#include <fast_float/fast_float.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>
#include <optional>

#include "archsim/support/error.hpp"

namespace archsim {
namespace {

constexpr std::size_t kLongestQuote = 60;
constexpr std::size_t kMaxChoicesListed = 30;

// Edits between two words, with a swap of neighbours counted as one.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> before_last(to.size() + 1);
  std::vector<std::size_t> last(to.size() + 1);
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(last.begin(), last.end(), 0);
  for (std::size_t i = 1; i <= from.size(); ++i) {
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const std::size_t change = from[i - 1] == to[j - 1] ? 0 : 1;
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + change});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        row[j] = std::min(row[j], before_last[j - 2] + 1);
      }
    }
    std::swap(before_last, last);
    std::swap(last, row);
  }
  return last[to.size()];
}

// The choice that `word` most likely stands for: a near spelling, else one that contains it.
const std::string* nearest(const std::string& word, const Names& choices) {
  if (word.size() > kLongestQuote) return nullptr;
  const std::string* best = nullptr;
  std::size_t best_distance = (word.size() + 1) / 3 + 1;
  for (const std::string& choice : choices) {
    const std::size_t distance = edit_distance(word, lowercase(choice));
    if (distance < best_distance) {
      best = &choice;
      best_distance = distance;
    }
  }
  if (best != nullptr || word.size() < 3) return best;
  const auto holder = std::ranges::find_if(
      choices, [&](const std::string& choice) { return choice.find(word) != std::string::npos; });
  return holder == choices.end() ? nullptr : &*holder;
}

// A number as from_chars wants it: no plus sign, and no underscores between digits.
std::string plain_number(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  std::string digits = lowercase(text);
  if (!digits.starts_with('_') && !digits.ends_with('_')) std::erase(digits, '_');
  return digits;
}

// Empty unless all of `digits` is a number that a double can hold, or a spelling of infinity.
std::optional<double> real_in(const std::string& digits) {
  const char* const end = digits.data() + digits.size();
  double value = 0;
  const auto [stop, problem] = fast_float::from_chars(digits.data(), end, value);
  const bool overflows = std::isinf(value) && digits.find("inf") == std::string::npos;
  if (problem != std::errc{} || stop != end || std::isnan(value) || overflows) return {};
  return value;
}

}  // namespace

std::optional<double> take_real(std::string_view& text) {
  double value = 0;
  const auto [stop, problem] =
      fast_float::from_chars(text.data(), text.data() + text.size(), value);
  if (problem != std::errc{}) return {};
  text.remove_prefix(stop - text.data());
  return value;
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string_view trim(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  return fmt::to_string(fmt::join(pieces, separator));
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    if (letter == '\n') {
      shown += "\\n";
    } else if (letter == '\t') {
      shown += "\\t";
    } else if (code < 0x20 || code == 0x7f) {
      shown += fmt::format("\\x{:02x}", code);
    } else {
      shown += letter;
    }
  }
  return shown;
}

std::string shortened(std::string_view text, std::size_t most) {
  if (text.size() <= most) return printable(text);
  std::size_t cut = most - 3;
  while (cut > 0 && (static_cast<unsigned char>(text[cut]) & 0xc0U) == 0x80) --cut;
  return printable(text.substr(0, cut)) + "...";
}

std::string quote(std::string_view text) { return "'" + shortened(text, kLongestQuote) + "'"; }

std::string suggest(std::string_view word, const Names& choices) {
  const std::string* likely = nearest(lowercase(word), choices);
  std::string advice = likely != nullptr ? fmt::format("; did you mean '{}'?", *likely) : "";
  if (!choices.empty() && choices.size() <= kMaxChoicesListed) {
    advice +=
        fmt::format("{} choices are {}", likely != nullptr ? " The" : "; the", join(choices, ", "));
  }
  return advice;
}

void fail_unknown(std::string_view what, std::string_view word, const Names& choices,
                  std::string_view where_listed) {
  const bool unlisted = choices.size() > kMaxChoicesListed && !where_listed.empty();
  fail("unknown {} {}{}{}", what, quote(word), suggest(word, choices),
       unlisted ? fmt::format(" ({})", where_listed) : "");
}

std::pair<std::string, std::string> split_assignment(std::string_view flag, std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos) fail("{} takes NAME=VALUE, not {}", flag, quote(text));
  return {lowercase(trim(text.substr(0, equals))), std::string(trim(text.substr(equals + 1)))};
}

int choose(std::string_view what, std::string_view word, const Names& choices) {
  const auto found = std::ranges::find(choices, lowercase(trim(word)));
  if (found == choices.end()) fail_unknown(what, word, choices);
  return static_cast<int>(found - choices.begin());
}

std::int64_t parse_integer(std::string_view what, std::string_view text, std::int64_t least,
                           std::int64_t most) {
  const std::string digits = plain_number(text);
  const bool hex = digits.starts_with("0x");
  const char* const end = digits.data() + digits.size();
  std::int64_t value = 0;
  auto [stop, problem] = std::from_chars(digits.data() + (hex ? 2 : 0), end, value, hex ? 16 : 10);
  if (problem == std::errc::invalid_argument || stop != end) {
    // Spreadsheets write whole numbers as 1024.0 or 1e+06. "1.000" could be a thousand: refuse it.
    const std::optional<double> number = real_in(digits);
    if (!number || *number != std::floor(*number) || digits.ends_with(".000")) {
      fail("{} must be a whole number, not {}", what, quote(text));
    }
    problem = std::abs(*number) < 0x1p62 ? std::errc{} : std::errc::result_out_of_range;
    if (problem == std::errc{}) value = static_cast<std::int64_t>(*number);
  }
  if (problem != std::errc{} ? digits.starts_with('-') : value < least) {
    fail("{} must be at least {}, not {}", what, least, quote(text));
  }
  if (problem != std::errc{} || value > most) {
    fail("{} is {}, over the limit of {}", what, quote(text), most);
  }
  return value;
}

double parse_real(std::string_view what, std::string_view text) {
  const std::optional<double> value = real_in(plain_number(text));
  if (!value) fail("{} must be a number, not {}", what, quote(text));
  return *value;
}

bool parse_flag(std::string_view what, std::string_view text) {
  const std::string word = lowercase(trim(text));
  if (word == "1" || word == "true" || word == "yes" || word == "on") return true;
  if (word == "0" || word == "false" || word == "no" || word == "off") return false;
  fail("{} must be true or false (or 1 or 0), not {}", what, quote(text));
}

}  // namespace archsim
