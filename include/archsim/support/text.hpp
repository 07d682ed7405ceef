#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace archsim {

// Removes the number that `text` starts with, if there is one.
std::optional<double> take_real(std::string_view& text);
std::string lowercase(std::string_view text);
std::string_view trim(std::string_view text);
// Keeps empty pieces.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);

// The user's text in single quotes, made short and safe to print on a terminal.
std::string quote(std::string_view text);
// The same without the quotes, in about `most` bytes.
std::string shortened(std::string_view text, std::size_t most);
// Control characters spelled out as \n, \t or \xNN.
std::string printable(std::string_view text);

using Names = std::vector<std::string>;

// The end of an error message: the nearest of `choices` to `word` and, if they are few, all of
// them.
std::string suggest(std::string_view word, const Names& choices);

// Throws "unknown <what> 'word'", with that suggestion. If the choices are too many to list,
// `where_listed` says where to find them.
[[noreturn]] void fail_unknown(std::string_view what, std::string_view word, const Names& choices,
                               std::string_view where_listed = {});

// The position of `word` among `choices`, in any letter case.
int choose(std::string_view what, std::string_view word, const Names& choices);

// KEY=VALUE, given to `flag`, as the key in lower case and the value.
std::pair<std::string, std::string> split_assignment(std::string_view flag, std::string_view text);

// The readers of single values. `what` names the value in their errors.
std::int64_t parse_integer(std::string_view what, std::string_view text, std::int64_t least,
                           std::int64_t most);
double parse_real(std::string_view what, std::string_view text);
bool parse_flag(std::string_view what, std::string_view text);

}  // namespace archsim
