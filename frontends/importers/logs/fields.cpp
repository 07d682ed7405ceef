#include "frontends/importers/logs/fields.hpp"

#include <algorithm>
#include <charconv>

#include "archsim/ops/limits.hpp"
#include "archsim/support/words.hpp"

namespace archsim::logs {

std::int64_t parse_size(std::string_view what, std::string_view text) {
  return parse_integer(what, text, 0, limits::kDimension);
}

bool is_whole_number(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_digit);
}

std::optional<std::pair<double, std::string_view>> leading_number(std::string_view text) {
  text = trim(text);
  const std::optional<double> number = take_real(text);
  if (!number) return {};
  return std::pair{*number, text};
}

std::vector<std::string_view> split_arguments(std::string_view text) {
  std::vector<std::string_view> pieces;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    const char letter = at < text.size() ? text[at] : ',';
    if (letter == '(' || letter == '{') ++depth;
    if (letter == ')' || letter == '}') --depth;
    if (letter != ',' || (depth > 0 && at < text.size())) continue;
    pieces.push_back(trim(text.substr(start, at - start)));
    start = at + 1;
  }
  return pieces;
}

bool is_transposed(std::string_view operation) {
  const std::string name = lowercase(trim(operation.substr(0, operation.find('('))));
  const std::string_view last = std::string_view(name).substr(name.rfind('_') + 1);
  if (last != "n" && last != "t" && last != "c") {
    fail("a transpose must be N, T or C, not {}", quote(operation));
  }
  return last != "n";
}

bool reads_c(std::string_view beta) {
  if (beta.starts_with('(')) {
    return std::ranges::any_of(split(beta.substr(1), ','), [](std::string_view part) {
      return !part.starts_with('(') && reads_c(part);
    });
  }
  const auto number = leading_number(beta);
  return number && (number->first > 0 || number->first < 0);
}

}  // namespace archsim::logs
