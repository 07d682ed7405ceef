#include "frontends/cuda/ptx/module.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <filesystem>
#include <regex>

#include "archsim/support/words.hpp"

namespace archsim::cuda {
namespace {

constexpr std::int64_t kMaxVariableBytes = std::int64_t{1} << 32;

std::uint64_t digits_in(std::string_view text, int base, int line) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc{} || end != text.data() + text.size())
    fail_at(line, "{} is no number", quote(text));
  return value;
}

void read_contents(TokenCursor& cursor, Variable& variable) {
  const int size = bytes_in(variable.type);
  while (cursor.peek() != ";") {
    if (cursor.accept("{") || cursor.accept("}") || cursor.accept(",")) continue;
    std::uint64_t bits = 0;
    if (cursor.peek() == "-" || is_digit(cursor.peek().empty() ? '0' : cursor.peek()[0])) {
      bits = read_literal(cursor, variable.type);
    } else {
      const bool is_generic = cursor.accept("generic") && cursor.accept("(");
      variable.pointers.push_back({std::ssize(variable.contents), cursor.take()});
      if (is_generic) cursor.expect(")");
      if (cursor.accept("+")) bits = read_literal(cursor, variable.type);
      if (size != 8)
        fail_at(cursor.line(), "archsim cannot put an address in {}, whose elements are narrow",
                quote(variable.name));
    }
    for (int byte = 0; byte < size; ++byte)
      variable.contents += static_cast<char>(bits >> 8 * byte);
  }
  variable.bytes = std::max<std::int64_t>(variable.bytes, std::ssize(variable.contents));
}

std::vector<Variable> read_parameters(TokenCursor& cursor) {
  std::vector<Variable> all;
  if (!cursor.accept("(")) return all;
  while (!cursor.accept(")")) {
    if (!all.empty()) cursor.expect(",");
    cursor.expect(".param");
    all.push_back(read_variable(cursor, ".param"));
  }
  return all;
}

// Bytes that are not plain ASCII are written in octal.
std::string path_in(std::string_view quoted) {
  std::string path;
  for (std::size_t at = 1; at + 1 < quoted.size(); ++at) {
    const std::string_view digits = quoted.substr(at + 1, 3);
    if (quoted[at] == '\\' && digits.size() == 3 &&
        digits.find_first_not_of("01234567") == std::string_view::npos) {
      path += static_cast<char>(digits_in(digits, 8, 0));
      at += 3;
    } else {
      path += quoted[quoted[at] == '\\' ? ++at : at];
    }
  }
  return std::filesystem::path(path).lexically_normal();
}

std::string squeezed(std::string text) {
  std::erase(text, ' ');
  return text;
}

// The demangler writes 256u and (Mode)1 for a template's 256 and 1.
std::string as_typed(const std::string& name) {
  static const std::regex marks(R"(\([\w:]*\)|\b(\d+)[ul]+\b)");
  return std::regex_replace(name.substr(0, 1024), marks, "$1");
}

}  // namespace

std::uint64_t read_literal(TokenCursor& cursor, simt::Type type) {
  const bool is_negative = cursor.accept("-");
  std::string_view text = cursor.take();
  const std::string start = lowercase(text.substr(0, 2));
  if (start == "0f" || start == "0d") {
    const simt::Type own = start == "0f" ? simt::Type::kF32 : simt::Type::kF64;
    const std::uint64_t bits = digits_in(text.substr(2), 16, cursor.line()) ^
                               (is_negative ? std::uint64_t{1} << (8 * bytes_in(own) - 1) : 0);
    return is_float(type) && !is_pair(type) && type != own ? bits_for(type, value_of(own, bits))
                                                           : bits;
  }
  if (contains(text, ".")) {
    const double value =
        at_place({"", cursor.line()}, [&] { return parse_real("this number", text); });
    return bits_for(is_pair(type) ? simt::Type::kF32 : type, is_negative ? -value : value);
  }
  if (text.ends_with('U')) text.remove_suffix(1);
  int base = text.size() > 1 && text[0] == '0' ? 8 : 10;
  if (start == "0x" || start == "0b") base = start == "0x" ? 16 : 2;
  const std::uint64_t bits =
      digits_in(text.substr(base == 16 || base == 2 ? 2 : 0), base, cursor.line());
  return is_negative ? -bits : bits;
}

Variable read_variable(TokenCursor& cursor, std::string_view space) {
  Variable variable{.space = space};
  std::int64_t count = 1;
  while (cursor.peek().starts_with('.')) {
    const std::string_view word = cursor.take();
    if (const std::optional<simt::Type> type = simt::type_named(word.substr(1))) {
      variable.type = *type;
    } else if (word.ends_with(".align")) {
      variable.alignment = std::max<std::int64_t>(1, cursor.take_count(1024));
    } else if (word == ".v2" || word == ".v4") {
      count = word[2] - '0';
    } else if (word == ".attribute") {
      cursor.skip_past(")");
    } else if (!word.starts_with(".ptr") && !is_among(word, ".global .shared .const .local")) {
      fail_at(cursor.line(), "archsim cannot run a variable that is {}", quote(word));
    }
  }
  variable.name = cursor.take();
  variable.bytes = count * bytes_in(variable.type);
  variable.alignment = std::max(variable.alignment, variable.bytes);
  while (cursor.accept("[")) {
    variable.bytes *=
        cursor.peek() == "]"
            ? 0
            : cursor.take_count(kMaxVariableBytes / std::max<std::int64_t>(1, variable.bytes));
    cursor.expect("]");
  }
  if (cursor.accept("=")) read_contents(cursor, variable);
  return variable;
}

std::string source_name(std::string_view mangled) {
  const std::unique_ptr<char, decltype(&std::free)> whole(
      mangled.starts_with("_Z") && mangled.size() < 1024
          ? abi::__cxa_demangle(std::string(mangled).c_str(), nullptr, nullptr, nullptr)
          : nullptr,
      std::free);
  if (!whole) return std::string(mangled);
  std::string name = whole.get();
  if (const std::size_t inner = name.rfind(")::");
      inner != std::string::npos && !name.ends_with(')'))
    return name.substr(inner + 3);
  if (!name.ends_with(')')) return name;
  std::size_t open = name.size();
  for (int depth = 0; open > 0 && (open == name.size() || depth > 0);) {
    --open;
    depth += static_cast<int>(name[open] == ')') - static_cast<int>(name[open] == '(');
  }
  name.resize(open);
  for (const std::string_view start : {"void ", "(anonymous namespace)::"}) {
    if (name.starts_with(start)) name.erase(0, start.size());
  }
  return name;
}

Module::Module(File source) : source_(std::move(source)) {
  at_place({source_.name}, [&] {
    tokens_ = tokens_of(source_.text);
    for (TokenCursor cursor(tokens_); !cursor.is_done();) {
      const std::string_view word = cursor.take();
      if (word == ".file") {
        const std::int64_t number = cursor.take_count(1 << 20);
        const std::string_view name = cursor.take();
        source_files[number] = path_in(name);
        cursor.skip_line();
      } else if (word == ".address_size") {
        cursor.expect("64");
      } else if (is_among(word, ".version .target .pragma")) {
        cursor.skip_line();
      } else if (word == ".section") {
        cursor.skip_past("{");
        cursor.take_block();
      } else if (word == ".entry" || word == ".func") {
        read_function(cursor, word == ".entry");
      } else if (is_among(word, ".global .const .shared")) {
        Variable variable = read_variable(cursor, word);
        variables[variable.name] = std::move(variable);
      } else if (!is_among(word, ".visible .extern .weak .common ;")) {
        fail_at(cursor.line(), "this is not PTX that archsim can run: {}", quote(word));
      }
    }
  });
}

void Module::read_function(TokenCursor& cursor, bool is_kernel) {
  Function function{.is_kernel = is_kernel, .results = read_parameters(cursor)};
  function.name = cursor.take();
  function.parameters = read_parameters(cursor);
  while (!cursor.accept(";")) {
    const std::string_view word = cursor.take();
    if (word == "{") {
      function.body = cursor.take_block();
      functions[function.name] = function;
      return;
    }
    if (word == ".explicitcluster" || word == ".reqnctapercluster")
      fail_at(cursor.line(), "archsim cannot run clusters of blocks");
    if (word != ".maxntid") continue;
    std::int64_t threads = cursor.take_count(1024);
    while (cursor.accept(","))
      threads = std::min<std::int64_t>(1024, threads * cursor.take_count(1024));
    function.most_threads = threads;
  }
  functions.try_emplace(function.name, function);
}

const Function& Module::kernel_named(std::string_view name) const {
  const std::string wanted = squeezed(as_typed(std::string(name)));
  Names all;
  Names alike;
  const Function* found = nullptr;
  for (const auto& [mangled, function] : functions) {
    if (!function.is_kernel || function.body.empty()) continue;
    const std::string own = squeezed(as_typed(all.emplace_back(source_name(mangled))));
    if (mangled == name) return function;
    const std::string stem = own.substr(0, contains(wanted, "<") ? own.size() : own.find('<'));
    if (!wanted.empty() && stem != wanted && !stem.ends_with("::" + wanted)) continue;
    found = &function;
    alike.emplace_back(own == wanted ? mangled : all.back());
  }
  if (all.empty())
    fail("it has no __global__ function; name a template's arguments, as in entry=\"scan<256>\"");
  if (found == nullptr) fail_unknown("kernel", name, all);
  if (alike.size() > 1) fail("entry must name one of the kernels {}", printable(listed(alike, 8)));
  return *found;
}

}  // namespace archsim::cuda
