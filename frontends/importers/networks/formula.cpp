#include "frontends/importers/networks/formula.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <stdexcept>

namespace archsim {
namespace {

struct Operator {
  std::string_view name;
  int precedence;
  Formula::Kind kind;
};

constexpr int kNegation = 3;
constexpr std::array<Operator, 15> kOperators = {{{"or", 1, Formula::Kind::kOr},
                                                  {"and", 2, Formula::Kind::kAnd},
                                                  {"in", 4, Formula::Kind::kComparison},
                                                  {"==", 4, Formula::Kind::kComparison},
                                                  {"!=", 4, Formula::Kind::kComparison},
                                                  {"<=", 4, Formula::Kind::kArithmetic},
                                                  {">=", 4, Formula::Kind::kArithmetic},
                                                  {"<", 4, Formula::Kind::kArithmetic},
                                                  {">", 4, Formula::Kind::kArithmetic},
                                                  {"+", 5, Formula::Kind::kArithmetic},
                                                  {"-", 5, Formula::Kind::kArithmetic},
                                                  {"*", 6, Formula::Kind::kArithmetic},
                                                  {"//", 6, Formula::Kind::kArithmetic},
                                                  {"/", 6, Formula::Kind::kArithmetic},
                                                  {"%", 6, Formula::Kind::kArithmetic}}};

bool is_in_name(char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

class FormulaParser {
 public:
  explicit FormulaParser(std::string_view text) : whole_(text), rest_(text) {}

  Formula parse() {
    Formula formula = choice();
    if (!take("") || !rest_.empty()) reject();
    return formula;
  }

 private:
  using enum Formula::Kind;

  [[noreturn]] void reject() const {
    throw std::logic_error(fmt::format("the rule '{}' is wrong at '{}'", whole_, rest_));
  }

  bool take(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \n"), rest_.size()));
    const bool goes_on = !token.empty() && is_in_name(token.back()) &&
                         rest_.size() > token.size() && is_in_name(rest_[token.size()]);
    if (!rest_.starts_with(token) || goes_on) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) reject();
  }

  template <class Test>
  std::string take_while(Test test) {
    const std::string text(rest_.begin(), std::ranges::find_if_not(rest_, test));
    rest_.remove_prefix(text.size());
    return text;
  }

  Formula choice() {
    Formula value = binary(1);
    if (!take("if")) return value;
    Formula condition = binary(1);
    expect("else");
    return {kIf, "", {std::move(value), std::move(condition), choice()}};
  }

  Formula binary(int least) {
    Formula left = take("not") ? Formula{kNot, "", {binary(kNegation)}} : with_suffixes(atom());
    for (;;) {
      const auto found = std::ranges::find_if(kOperators, [&](const Operator& each) {
        return each.precedence >= least && take(each.name);
      });
      if (found == kOperators.end()) return left;
      left = {found->kind, std::string(found->name), {left, binary(found->precedence + 1)}};
    }
  }

  Formula with_suffixes(Formula value) {
    if (take(".")) return with_suffixes({kMember, take_while(is_in_name), {value}});
    if (take("[")) return with_suffixes({kItem, "", {value, items("]").at(0)}});
    return value;
  }

  std::vector<Formula> items(std::string_view end) {
    std::vector<Formula> all = {choice()};
    while (take(",")) all.push_back(choice());
    expect(end);
    return all;
  }

  Formula atom() {
    if (take("(")) return items(")").at(0);
    if (take("[")) return {kList, "", items("]")};
    if (take("$")) return {kKey, take_while(is_in_name)};
    if (take("'")) {
      const nlohmann::json text = take_while([](char letter) { return letter != '\''; });
      expect("'");
      return constant(text);
    }
    const std::string word = take_while(is_in_name);
    if (word.empty()) reject();
    if (nlohmann::json::accept(word)) return constant(nlohmann::json::parse(word));
    return take("(") ? Formula{kCall, word, items(")")} : Formula{kRule, word};
  }

  static Formula constant(const nlohmann::json& value) {
    Formula formula;
    formula.constant = value;
    return formula;
  }

  std::string_view whole_;
  std::string_view rest_;
};

}  // namespace

Formula parse_formula(std::string_view text) { return FormulaParser(text).parse(); }

}  // namespace archsim
