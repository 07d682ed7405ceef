#include <fmt/format.h>

#include <algorithm>

#include "core/runner/architectures.hpp"
#include "frontends/reports/json_writer.hpp"
#include "frontends/reports/listings.hpp"
#include "frontends/reports/rated_peak.hpp"

namespace archsim {
namespace {

void write_peaks(std::ostream& out, const Model& model) {
  const Chip& chip = model.chip();
  for (const DType type : chip.types) {
    const double tera = 2 * model.peak_macs_per_cycle(type) * chip.clock_mhz / 1e6;
    const double rated = rated_fraction(chip, type);
    out << fmt::format("# A chip's peak in {}: {:.5g} {}{}\n", name_of(type), tera,
                       is_integer(type) ? "TOP/s" : "TFLOP/s",
                       rated < 1 ? fmt::format(", rated {:.5g}", tera * rated) : "");
  }
}

}  // namespace

void write_machine(std::ostream& out, const Machine& machine) {
  out << "# The comment after each value is its source.\n";
  write_peaks(out, *machine.model);
  out << fmt::format("name = {}\narch = {}\ndescription = {}\n", json_string(machine.name),
                     json_string(machine.architecture->name), json_string(machine.description));
  for (const Setting& setting : machine.settings.all()) {
    out << fmt::format("\n# {} [{}{}{}]\n{} = {}  # {}\n", setting.help, setting.unit,
                       setting.unit.empty() ? "" : "; ", setting.allowed, setting.key,
                       json_value(setting.get()), printable(setting.source));
  }
}

void write_machine_list(std::ostream& out, const std::vector<Machine>& machines) {
  std::size_t name_width = 0;
  std::size_t arch_width = 0;
  for (const Machine& machine : machines) {
    name_width = std::max(name_width, machine.name.size() + 1);
    arch_width = std::max(arch_width, machine.architecture->name.size() + 2);
  }
  for (const Machine& machine : machines) {
    const Architecture& architecture = *machine.architecture;
    out << fmt::format("{:<{}}{:<{}}{}{}\n", machine.name, name_width, architecture.name,
                       arch_width, machine.description,
                       architecture.default_preset == machine.name
                           ? fmt::format(" (--arch {})", architecture.name)
                           : "");
  }
}

void write_machine_json(std::ostream& out, const Machine& machine) {
  JsonWriter json(out);
  json.open_report();
  json.text("name", machine.name);
  json.text("arch", machine.architecture->name);
  json.open_array("settings");
  for (const Setting& setting : machine.settings.all()) {
    json.open_object();
    json.text("key", setting.key);
    json.raw("value", json_value(setting.get()));
    json.text("unit", setting.unit);
    json.text("allowed", setting.allowed);
    json.text("help", setting.help);
    json.text("source", setting.source);
    json.close();
  }
  json.close();
  json.close();
}

void write_machine_list_json(std::ostream& out, const std::vector<Machine>& machines) {
  JsonWriter json(out);
  json.open_report();
  json.open_array("machines");
  for (const Machine& machine : machines) {
    json.open_object();
    json.text("name", machine.name);
    json.text("arch", machine.architecture->name);
    json.raw("is_default", json_value(machine.architecture->default_preset == machine.name));
    json.text("description", machine.description);
    json.close();
  }
  json.close();
  json.close();
}

}  // namespace archsim
