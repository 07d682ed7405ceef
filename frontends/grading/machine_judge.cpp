#include "archsim/studies/grid.hpp"
#include "archsim/support/error.hpp"
#include "frontends/grading/judge.hpp"
#include "frontends/readers/toml_entries.hpp"

namespace archsim::grading {
namespace {

// While it exists, the files that a command names are looked for in this folder.
class WorkingFolder {
 public:
  explicit WorkingFolder(const std::filesystem::path& folder) {
    std::filesystem::current_path(folder);
  }
  WorkingFolder(const WorkingFolder&) = delete;
  WorkingFolder& operator=(const WorkingFolder&) = delete;
  ~WorkingFolder() {
    std::error_code ignored;
    std::filesystem::current_path(before_, ignored);
  }

 private:
  std::filesystem::path before_ = std::filesystem::current_path();
};

bool is_same_value(std::string_view one, std::string_view other) {
  if (lowercase(one) == lowercase(other)) return true;
  const std::optional<double> number = take_real(one);
  return number && number == take_real(other) && one.empty() && other.empty();
}

// The student's file is never loaded as a machine. It only picks among the instructor's values.
class MachineJudge final : public Judge {
 public:
  using Judge::Judge;

  std::string run_reference(const SourceText* reference) override {
    return reference != nullptr ? run(*reference) : run_with({});
  }

  [[nodiscard]] std::string run(const SourceText& submission) const override {
    const Machine machine = task().machine();
    Names words;
    at_place({submission.name}, [&] {
      for (const TomlEntry& entry : toml_entries(parse_toml(submission))) {
        if (entry.key == "name" || entry.key == "description") continue;
        const std::string value = at_place({"", entry.line}, [&] { return allowed(entry); });
        if (entry.key == "extends") continue;
        std::string option = "--" + entry.key;
        std::ranges::replace(option, '_', '-');
        const bool is_setting = machine.has_setting(entry.key);
        words.insert(words.end(),
                     {is_setting ? "--set" : option, is_setting ? entry.key + "=" + value : value});
      }
    });
    return run_with(words);
  }

 private:
  // As the instructor spells it.
  [[nodiscard]] std::string allowed(const TomlEntry& entry) const {
    const Assignment& assignment = task().assignment;
    if (entry.key == "extends") {
      if (!is_same_value(entry.value, assignment.machine))
        fail("it must extend {}", quote(assignment.machine));
      return assignment.machine;
    }
    const auto choices = assignment.may_set.find(entry.key);
    if (choices == assignment.may_set.end()) {
      Names keys;
      for (const auto& [key, values] : assignment.may_set) keys.push_back(key);
      fail("you may not set {}, only {}", quote(entry.key), join(keys, ", "));
    }
    for (const std::string& value : parse_values(choices->second)) {
      if (is_same_value(value, entry.value)) return value;
    }
    fail("{} may be {}, not {}", entry.key, choices->second, quote(entry.value));
  }

  [[nodiscard]] std::string run_with(const Names& chosen) const {
    const Assignment& assignment = task().assignment;
    Names words = task().part.command;
    for (std::string& word : words) {
      for (const std::string& variable : task().variables) {
        const std::string name = "$" + variable.substr(0, variable.find('='));
        if (word.ends_with(name))
          word.replace(word.size() - name.size(), name.size(), variable.substr(name.size()));
      }
    }
    if (words.front() == "archsim") words.erase(words.begin());
    words.insert(words.end(), {"--machine", assignment.machine, "--format", "json", "--jobs", "1"});
    if (assignment.engine)
      words.insert(words.end(), {"--engine", engine_names()[static_cast<int>(*assignment.engine)]});
    for (const std::string& setting : task().part.settings)
      words.insert(words.end(), {"--set", setting});
    words.insert(words.end(), chosen.begin(), chosen.end());
    const WorkingFolder folder(std::filesystem::absolute(assignment.path).parent_path());
    return task().run_command(words);
  }
};

}  // namespace

std::unique_ptr<Judge> make_machine_judge(Task task) {
  return std::make_unique<MachineJudge>(std::move(task));
}

}  // namespace archsim::grading
