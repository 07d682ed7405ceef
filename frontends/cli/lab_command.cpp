#include "archsim/support/error.hpp"
#include "core/support/embedded.hpp"
#include "frontends/cli/commands.hpp"
#include "frontends/cli/files.hpp"
#include "frontends/cli/output.hpp"

namespace archsim {
namespace {

std::string lab_of(const EmbeddedFile& file) {
  return std::string(file.name.substr(0, file.name.find('/')));
}

class LabCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.push_back({"name", &name_, "NAME", "A lab; without one, they are listed"});
  }

  [[nodiscard]] int run(const Console& console) const override {
    Names labs;
    for (const EmbeddedFile& file : lab_files()) {
      if (labs.empty() || labs.back() != lab_of(file)) labs.push_back(lab_of(file));
    }
    if (name_.empty()) {
      console.out << join(labs, "\n") << '\n';
      return 0;
    }
    const std::string& lab = labs[choose("lab", name_, labs)];
    if (std::error_code unknown; std::filesystem::exists(lab, unknown))
      throw InputError(
          "it is there already, and may have your work; move it, or go to another folder", {lab});
    make_folder(lab);
    for (const EmbeddedFile& file : lab_files()) {
      if (lab_of(file) != lab) continue;
      Output output(console.out, std::string(file.name));
      output.stream() << file.text;
      output.commit();
      console.out << file.name << '\n';
    }
    return 0;
  }

 private:
  std::string name_;
};

}  // namespace

std::unique_ptr<Command> make_lab_command() { return std::make_unique<LabCommand>(); }

}  // namespace archsim
