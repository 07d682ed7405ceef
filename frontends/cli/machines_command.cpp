#include "archsim/support/error.hpp"
#include "frontends/cli/commands.hpp"
#include "frontends/cli/format.hpp"
#include "frontends/cli/machine_options.hpp"
#include "frontends/cli/output.hpp"
#include "frontends/readers/machine_reader.hpp"
#include "frontends/reports/listings.hpp"

namespace archsim {
namespace {

class MachinesCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.push_back({"name", &machine_.name, "NAME", "A preset, or a machine file"});
    options.push_back(machine_.set_option());
    options.push_back(output_option(output_));
    options.push_back({"--format", &format_.text, "text|json", "The text of one machine is TOML"});
  }

  [[nodiscard]] int run(const Console& console) const override {
    const bool is_json = !format_.text.empty() && format_.chosen("") == Format::kJson;
    Output output(console.out, output_);
    if (!machine_.name.empty()) {
      (is_json ? write_machine_json : write_machine)(output.stream(), machine_.load());
    } else if (!machine_.settings.empty()) {
      fail("--set needs a machine: archsim machines NAME --set KEY=VALUE");
    } else {
      std::vector<Machine> presets;
      for (const std::string& name : preset_names()) presets.push_back(load_machine(name));
      (is_json ? write_machine_list_json : write_machine_list)(output.stream(), presets);
    }
    output.commit();
    return 0;
  }

 private:
  MachineOptions machine_;
  std::string output_;
  FormatOption format_{.last = Format::kJson};
};

}  // namespace

std::unique_ptr<Command> make_machines_command() { return std::make_unique<MachinesCommand>(); }

}  // namespace archsim
