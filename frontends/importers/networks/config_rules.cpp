#include "frontends/importers/networks/config_rules.hpp"

#include <algorithm>
#include <cmath>

#include "archsim/support/error.hpp"
#include "archsim/support/words.hpp"

namespace archsim {
namespace {

// Letter case does not count, and neither do quotes around a number.
bool are_alike(const nlohmann::json& left, const nlohmann::json& right) {
  if (!left.is_string() && !right.is_string()) return left == right;
  return lowercase(trim(text_of(left))) == lowercase(trim(text_of(right)));
}

bool is_among(const nlohmann::json& part, const nlohmann::json& whole) {
  if (whole.is_string()) return contains(lowercase(text_of(whole)), text_of(part));
  return std::ranges::any_of(whole,
                             [&](const nlohmann::json& each) { return are_alike(part, each); });
}

}  // namespace

ConfigRules::ConfigRules(const ConfigFile& file, const Family& family, bool trains)
    : file_(file), family_(family), trains_(trains) {
  for (const auto& layer : member_of(file.keys(), "per_layer_config").items()) {
    at_place({"", file.line_of("per_layer_config")}, [&] {
      keys_by_layer_[parse_integer("a layer of per_layer_config", layer.key(), 0, kMaxSize)] =
          &layer.value();
    });
  }
  enter_layer(0, false);
}

void ConfigRules::enter_layer(std::int64_t layer, bool in_encoder) {
  made_.clear();
  known_ = {{"layer", made(layer)}, {"in_encoder", made(in_encoder)}, {"trains", made(trains_)}};
  layer_keys_ = keys_by_layer_.contains(layer) ? keys_by_layer_.at(layer) : nullptr;
}

ConfigRules::Value ConfigRules::made(nlohmann::json json, std::string_view key) {
  return {&made_.emplace_back(std::move(json)), key, true};
}

ConfigRules::Value ConfigRules::rule(std::string_view name) {
  if (const auto found = known_.find(name); found != known_.end()) return found->second;
  const auto found = family_.rules.find(name);
  if (found == family_.rules.end()) throw std::logic_error(fmt::format("no rule {}", name));
  const Value value = evaluate(found->second);
  return known_[found->first] = value;
}

// A null overrides the default.
ConfigRules::Value ConfigRules::key(std::string_view name) {
  const nlohmann::json& meant = member_of(family_.spellings, name);
  const std::string_view own = meant.is_null() ? name : meant.get_ref<const std::string&>();
  for (const nlohmann::json* keys : {layer_keys_, &file_.keys()}) {
    if (keys == nullptr) continue;
    for (auto other = family_.spellings.begin(); other != family_.spellings.end(); ++other) {
      const nlohmann::json& value = member_of(*keys, other.key());
      if (other->get_ref<const std::string&>() != own || value.is_null()) continue;
      if (const nlohmann::json& rival = member_of(*keys, own);
          !rival.is_null() && !are_alike(value, rival)) {
        fail_at(file_.line_of(other.key()), "{} and {} mean the same, but differ; keep one",
                quote(other.key()), quote(own));
      }
      return {&value, other.key()};
    }
    if (keys->contains(own)) return {&keys->at(own), own};
  }
  const nlohmann::json& usual = member_of(family_.defaults, own);
  if (usual.is_number_integer() && usual > 1)
    assumed_.insert(fmt::format("{}={}", own, usual.dump()));
  return {&usual, own};
}

template <class Read>
auto ConfigRules::checked(std::string_view rule, const Value& value, Read read) const {
  try {
    if (value.json->is_null())
      fail("archsim needs \"{}\" to build this model", value.key.empty() ? rule : value.key);
    if (!value.is_derived) return read(value.key, text_of(*value.json));
    return read(fmt::format("{}, which follows from {},", rule, value.key), text_of(*value.json));
  } catch (InputError& error) {
    error.locate({"", file_.line_of(value.key)});
    throw;
  }
}

double ConfigRules::number(const Value& value) const {
  return value.json->is_number() ? value.json->get<double>() : checked("a size", value, parse_real);
}

ConfigRules::Value ConfigRules::evaluate(const Formula& formula) {
  using enum Formula::Kind;
  const auto part = [&](std::size_t at) { return evaluate(formula.parts.at(at)); };
  switch (formula.kind) {
    case kConstant:
      return {&formula.constant};
    case kKey:
      return key(formula.name);
    case kRule:
      return rule(formula.name);
    case kMember:
      return {&member_of(*part(0).json, formula.name), formula.name};
    case kItem:
      return item(part(0), part(1));
    case kList: {
      nlohmann::json items;
      for (const Formula& each : formula.parts) items.push_back(*evaluate(each).json);
      return made(std::move(items));
    }
    case kCall:
      return call(formula);
    case kNot:
      return made(!is_set(*part(0).json));
    case kAnd:
    case kOr: {
      const Value left = part(0);
      return is_set(*left.json) == (formula.kind == kOr) ? left : part(1);
    }
    case kIf:
      return part(is_set(*part(1).json) ? 0 : 2);
    case kComparison:
      if (formula.name == "in") return made(is_among(*part(0).json, *part(1).json));
      return made(are_alike(*part(0).json, *part(1).json) == (formula.name == "=="));
    default:
      return arithmetic(formula);
  }
}

// A config that is cut down for a test may keep its longer lists; a shorter one repeats.
ConfigRules::Value ConfigRules::item(const Value& list, const Value& position) {
  const auto at = static_cast<std::size_t>(number(position));
  if (!list.json->is_array()) return list;
  return list.json->empty() ? made({}, list.key)
                            : Value{&list.json->at(at % list.json->size()), list.key};
}

ConfigRules::Value ConfigRules::call(const Formula& formula) {
  const Value value = evaluate(formula.parts.at(0));
  if (formula.name == "len") return made(value.json->size(), value.key);
  if (formula.name == "round_up") {
    const double step = std::max(1.0, number(evaluate(formula.parts.at(1))));
    return made(std::ceil(number(value) / step) * step, value.key);
  }
  const std::string text = value.json->is_null() ? "" : text_of(*value.json);
  if (formula.name == "ends_with")
    return made(lowercase(text).ends_with(text_of(formula.parts.at(1).constant)));
  if (!value.json->is_string()) return value;
  if (formula.name == "items") return made(split(text, ','), value.key);
  if (formula.name != "letters") throw std::logic_error("no function " + formula.name);
  nlohmann::json letters;
  for (const char letter : printable(text)) letters.push_back(std::string(1, letter));
  return made(std::move(letters), value.key);
}

ConfigRules::Value ConfigRules::arithmetic(const Formula& formula) {
  const Value first = evaluate(formula.parts.at(0));
  const Value second = evaluate(formula.parts.at(1));
  const double left = number(first);
  const double right = number(second);
  const std::string& op = formula.name;
  const std::string_view from = second.key.empty() ? first.key : second.key;
  if (op == "<" || op == ">=") return made((left < right) == (op == "<"));
  if (op == ">" || op == "<=") return made((left > right) == (op == ">"));
  if (op == "+") return made(left + right, from);
  if (op == "-") return made(left - right, from);
  if (op == "*") return made(left * right, from);
  if (right <= 0) fail_at(file_.line_of(from), "{} must be more than 0", from);
  if (op == "%") return made(std::fmod(left, right), from);
  return made(op == "/" ? left / right : std::floor(left / right), from);
}

std::int64_t ConfigRules::size(std::string_view rule, std::int64_t most) {
  return checked(rule, this->rule(rule), [&](std::string_view what, std::string_view text) {
    return parse_integer(what, text, 1, most);
  });
}

std::int64_t ConfigRules::count(std::string_view rule, std::int64_t most) {
  return is_set(*this->rule(rule).json) ? size(rule, most) : 0;
}

std::int64_t ConfigRules::divisor(std::string_view rule, std::int64_t whole,
                                  std::string_view what) {
  const std::int64_t part = size(rule);
  return checked(rule, this->rule(rule), [&](std::string_view name, std::string_view) {
    if (whole % part != 0) fail("{} is {}, and must divide the {} {}", name, part, whole, what);
    return part;
  });
}

bool ConfigRules::flag(std::string_view rule) {
  const Value value = this->rule(rule);
  return is_set(*value.json) && (*value.json == true || checked(rule, value, parse_flag));
}

bool ConfigRules::has_rate(std::string_view rule) {
  const Value value = this->rule(rule);
  return is_set(*value.json) &&
         checked(rule, value, [](std::string_view what, std::string_view text) {
           const double rate = parse_real(what, text);
           if (rate < 0 || rate > 1) fail("{} is a rate from 0 to 1, not {}", what, rate);
           return rate > 0;
         });
}

std::string ConfigRules::word(std::string_view rule) {
  const nlohmann::json& value = *this->rule(rule).json;
  return is_set(value) ? lowercase(trim(text_of(value))) : "";
}

}  // namespace archsim
