#include "frontends/grading/assignment.hpp"

#include <toml++/toml.h>

#include <cmath>
#include <random>

#include "archsim/studies/grid.hpp"
#include "archsim/support/error.hpp"
#include "frontends/readers/toml_entries.hpp"

namespace archsim::grading {
namespace {

// A table whose keys must all be known.
class Section {
 public:
  Section(const toml::node& node, const Names& keys)
      : table_(node.as_table()), line_(line_of(node)) {
    if (table_ == nullptr)
      fail_at(line_, "this must be a table, with keys such as {}", keys.front());
    for (const auto& [key, value] : *table_) {
      if (std::ranges::count(keys, key.str()) == 0)
        at_place({"", line_of(value)}, [&, name = key.str()] { fail_unknown("key", name, keys); });
    }
  }

  [[nodiscard]] int line() const { return line_; }
  [[nodiscard]] const toml::node* find(std::string_view key) const { return table_->get(key); }

  // What `parse` makes of a key's text.
  template <class Parse, class Value = std::invoke_result_t<Parse, std::string>>
  [[nodiscard]] std::optional<Value> read(std::string_view key, Parse parse) const {
    const toml::node* node = find(key);
    if (node == nullptr) return {};
    return at_place({"", line_of(*node)}, [&] { return parse(toml_text(*node)); });
  }
  [[nodiscard]] std::string text(std::string_view key, const std::string& otherwise = {}) const {
    return find(key) != nullptr ? toml_text(*find(key)) : otherwise;
  }
  [[nodiscard]] std::string required(std::string_view key) const {
    if (text(key).empty()) fail_at(line_, "{} is missing", key);
    return text(key);
  }
  [[nodiscard]] std::optional<double> real(std::string_view key) const {
    return read(key, [&](const std::string& text) {
      const double value = parse_real(key, text);
      if (value < 0 || !std::isfinite(value))
        fail("{} must be 0 or more, not {}", key, quote(text));
      return value;
    });
  }
  [[nodiscard]] std::int64_t integer(std::string_view key, std::int64_t most,
                                     std::int64_t otherwise) const {
    return read(key, [&](const std::string& text) { return parse_integer(key, text, 1, most); })
        .value_or(otherwise);
  }
  [[nodiscard]] bool flag(std::string_view key) const {
    return read(key, [&](const std::string& text) { return parse_flag(key, text); })
        .value_or(false);
  }
  // A lone item needs no brackets.
  [[nodiscard]] std::vector<const toml::node*> items(std::string_view key) const {
    const toml::node* node = find(key);
    if (node == nullptr) return {};
    if (!node->is_array()) return {node};
    std::vector<const toml::node*> all;
    for (const toml::node& item : *node->as_array()) all.push_back(&item);
    return all;
  }
  [[nodiscard]] Names texts(std::string_view key) const {
    Names all;
    for (const toml::node* item : items(key)) all.push_back(toml_text(*item));
    return all;
  }
  [[nodiscard]] std::vector<TomlEntry> entries(std::string_view key) const {
    const toml::node* node = find(key);
    if (node == nullptr) return {};
    if (!node->is_table()) fail_at(line_of(*node), "{0} must be a table; start it with [{0}]", key);
    return toml_entries(*node->as_table());
  }

 private:
  const toml::table* table_;
  int line_;
};

Goal read_goal(const toml::node& node) {
  const Section goal(node, {"measure", "points", "at_most", "at_least", "none_at", "relative",
                            "required", "hint"});
  const std::optional<double> most = goal.real("at_most");
  const std::optional<double> least = goal.real("at_least");
  if (most.has_value() == least.has_value())
    fail_at(goal.line(), "a goal has either at_most or at_least");
  const double target = most.value_or(least.value_or(0));
  const std::optional<double> none_at = goal.real("none_at");
  if (none_at && (least ? *none_at >= target : *none_at <= target))
    fail_at(goal.line(), "none_at must be {} the target", least ? "below" : "above");
  return {goal.required("measure"),
          goal.real("points").value_or(0),
          target,
          least.has_value(),
          none_at,
          goal.flag("relative"),
          goal.flag("required"),
          goal.text("hint"),
          goal.line()};
}

Part read_part(const toml::node& node, const Section& top, HandIn hand_in) {
  Names keys = {"name", "points", "settings", hand_in == HandIn::kMachine ? "command" : "problem"};
  if (hand_in != HandIn::kMachine) keys.emplace_back("op");
  if (hand_in != HandIn::kVerilog) keys.emplace_back("goal");
  if (hand_in == HandIn::kKernel) keys.emplace_back("check");
  const Section own(node, keys);
  Part part;
  part.name = own.required("name");
  part.points = own.real("points").value_or(0);
  part.op = own.text("op");
  part.line = own.line();
  part.settings = top.texts("settings");
  for (const std::string& setting : own.texts("settings")) part.settings.push_back(setting);
  if (hand_in == HandIn::kMachine) {
    const std::string command = own.required("command");
    for (const std::string_view word : split(command, ' ')) {
      if (!trim(word).empty()) part.command.emplace_back(trim(word));
    }
    if (part.command.empty()) fail_at(own.line(), "command is missing");
  } else {
    part.problem = own.text("problem", top.text("problem"));
    if (part.problem.empty()) fail_at(own.line(), "problem is missing, here and at the top");
  }
  part.check = own.texts("check");
  if (hand_in == HandIn::kKernel && part.check.empty())
    fail_at(own.line(), R"(say which arrays must be right, as in check = ["out"])");
  for (const toml::node* goal : own.items("goal")) part.goals.push_back(read_goal(*goal));
  return part;
}

void read_top(const toml::table& table, Assignment& assignment) {
  const Section top(table, {"title", "hand_in", "file", "machine", "settings", "engine", "problem",
                            "reference", "seed", "limits", "variables", "may_set", "part"});
  assignment.title = top.required("title");
  const std::optional<int> kind = top.read("hand_in", [](const std::string& text) {
    return choose("hand_in", text, {"kernel", "program", "mapping", "machine", "verilog"});
  });
  if (!kind) fail_at(1, "hand_in is missing");
  assignment.hand_in = static_cast<HandIn>(*kind);
  assignment.file = top.required("file");
  assignment.machine = top.required("machine");
  assignment.reference =
      assignment.hand_in == HandIn::kKernel ? top.required("reference") : top.text("reference");
  assignment.engine = top.read("engine", [](const std::string& text) {
    return static_cast<Engine>(choose("engine", text, {"fast", "step", "full"}));
  });
  assignment.seed = top.integer("seed", std::numeric_limits<std::uint32_t>::max(), 1);
  if (const toml::node* node = top.find("limits")) {
    const Section given(*node, {"seconds", "memory_mib", "file_kib"});
    Limits& limits = assignment.limits;
    limits = {given.integer("seconds", 86'400, limits.seconds),
              given.integer("memory_mib", 1 << 20, limits.memory_mib),
              given.integer("file_kib", 16'384, limits.file_kib)};
  }
  for (const TomlEntry& entry : top.entries("variables"))
    assignment.variables[entry.key] =
        at_place({"", entry.line}, [&] { return parse_values(entry.value); });
  for (const TomlEntry& entry : top.entries("may_set")) {
    at_place({"", entry.line}, [&] { parse_values(entry.value); });
    assignment.may_set[entry.key] = entry.value;
  }
  if (assignment.may_set.empty() == (assignment.hand_in == HandIn::kMachine))
    fail_at(1, R"([may_set] goes with hand_in = "machine", and lists what a student may choose)");
  for (const toml::node* part : top.items("part"))
    assignment.parts.push_back(read_part(*part, top, assignment.hand_in));
  if (assignment.parts.empty()) fail_at(1, "an assignment needs at least one [[part]]");
}

}  // namespace

double Part::most_points() const {
  double sum = points;
  for (const Goal& goal : goals) sum += goal.points;
  return sum;
}

Names Assignment::variables_for(std::string_view student) const {
  Names chosen;
  for (const auto& [name, values] : variables) {
    const std::string key = fmt::format("{} {} {}", title, name, lowercase(trim(student)));
    const std::vector<unsigned char> bytes(key.begin(), key.end());
    std::seed_seq mixed(bytes.begin(), bytes.end());
    const std::size_t pick = student.empty() ? 0 : std::mt19937(mixed)() % values.size();
    chosen.push_back(name + "=" + values[pick]);
  }
  return chosen;
}

std::string Assignment::path_of(const std::string& name) const {
  return (std::filesystem::path(path).parent_path() / name).lexically_normal();
}

Assignment read_assignment(const std::string& path) {
  Assignment assignment;
  assignment.path = path;
  at_place({path}, [&] { read_top(parse_toml(read_text(path, kMaxTomlBytes)), assignment); });
  return assignment;
}

}  // namespace archsim::grading
