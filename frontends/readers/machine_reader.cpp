#include "frontends/readers/machine_reader.hpp"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <span>

#include "archsim/support/error.hpp"
#include "core/runner/architectures.hpp"
#include "core/runner/removed_settings.hpp"
#include "core/support/embedded.hpp"
#include "frontends/readers/source_text.hpp"
#include "frontends/readers/toml_entries.hpp"

namespace archsim {
namespace {

namespace fs = std::filesystem;

constexpr int kLongestChain = 16;

std::optional<TomlEntry> take(std::vector<TomlEntry>& entries, std::string_view key) {
  const auto found = std::ranges::find(entries, key, &TomlEntry::key);
  if (found == entries.end()) return {};
  TomlEntry entry = *found;
  entries.erase(found);
  return entry;
}

struct MachineFile {
  SourceText source;
  const Architecture* architecture = nullptr;  // if the file need not name it
  bool is_preset = false;
};

MachineFile find_machine(const std::string& name, const fs::path& folder) {
  const std::string preset = lowercase(trim(name));
  for (const EmbeddedFile& file : preset_files()) {
    if (file.name == preset + ".toml")
      return {{std::string(file.name), std::string(file.text)}, nullptr, true};
  }
  for (const Architecture& architecture : architectures()) {
    if (architecture.plugin_preset && architecture.default_preset == preset) {
      return {{preset + ".toml", *architecture.plugin_preset}, &architecture, true};
    }
  }
  const fs::path path = folder / name;
  std::error_code unreadable;
  if (!fs::exists(path, unreadable) && !unreadable) {
    if (name.ends_with(".toml")) fail("there is no machine file {}", printable(path.string()));
    fail_unknown("machine", name, preset_names());
  }
  return {read_text(path.string(), kMaxTomlBytes)};
}

Machine load(const MachineFile& file, int chain);

// The machine that a file starts from: the one that it extends, or its architecture's defaults.
Machine base_of(const MachineFile& file, std::vector<TomlEntry>& entries, int chain) {
  const SourceText& source = file.source;
  const std::optional<TomlEntry> arch = take(entries, "arch");
  const std::optional<TomlEntry> extends = take(entries, "extends");
  const Architecture* architecture =
      arch ? &at_place({source.name, arch->line},
                       [&]() -> auto& { return find_architecture(arch->value); })
           : file.architecture;
  if (file.architecture != nullptr && (extends || architecture != file.architecture)) {
    fail("a plug-in's preset starts from its own model's defaults; leave out arch and extends");
  }
  if (!extends) {
    if (architecture != nullptr) return Machine(*architecture);
    fail_at(
        1,
        R"(a machine file needs extends = "PRESET", or arch = "cpu", "gpu", "tpu" or "spatial", before any [section])");
  }
  if (chain == kLongestChain) {
    fail_at(extends->line, "files extend one another in a circle, or over the limit of {} deep",
            kLongestChain);
  }
  Machine base = at_place({source.name, extends->line}, [&] {
    return load(find_machine(extends->value, fs::path(source.name).parent_path()), chain + 1);
  });
  if (arch && architecture != base.architecture) {
    fail_at(arch->line, "arch is {}, but {} is a {}", quote(arch->value), printable(base.name),
            base.architecture->name);
  }
  return base;
}

void migrate(const TomlEntry& entry, const std::string& file_name, Machine& machine) {
  const RemovedSetting& removed = *find_removed_setting(machine, entry.key);
  if (removed.migrate != nullptr) removed.migrate(removed, entry.value, machine);
  machine.notes.push_back(fmt::format("{}:{}: {} is gone: {}", printable(file_name), entry.line,
                                      entry.key, removed.successor));
}

Machine load(const MachineFile& file, int chain) {
  const SourceText& source = file.source;
  return at_place({source.name}, [&] {
    std::vector<TomlEntry> entries = toml_entries(parse_toml(source), source.text);
    Machine machine = base_of(file, entries, chain);
    machine.name = as_utf8(fs::path(source.name).stem().string());
    if (const auto given = take(entries, "name")) machine.name = given->value;
    machine.description = take(entries, "description").value_or(TomlEntry{}).value;
    const std::string file_name = as_utf8(fs::path(source.name).filename().string());
    const auto removed = std::ranges::stable_partition(entries, [&](const TomlEntry& entry) {
      return find_removed_setting(machine, entry.key) == nullptr;
    });
    for (const TomlEntry& entry : std::span(entries.begin(), removed.begin())) {
      at_place({source.name, entry.line}, [&] {
        machine.set(entry.key, entry.value,
                    entry.comment.empty() ? "set in " + file_name : entry.comment);
      });
    }
    for (const TomlEntry& entry : removed) {
      at_place({source.name, entry.line}, [&] { migrate(entry, file_name, machine); });
    }
    if (file.is_preset) machine.has_preset_limit = true;
    return machine;
  });
}

}  // namespace

Names preset_names() {
  Names names;
  for (const EmbeddedFile& file : preset_files()) {
    names.push_back(fs::path(file.name).stem().string());
  }
  for (const Architecture& architecture : architectures()) {
    if (architecture.plugin_preset) names.push_back(architecture.default_preset);
  }
  return names;
}

Machine read_machine(const SourceText& source) { return load({source}, 0); }

Machine parse_machine(const std::string& name, std::string bytes) {
  Machine machine = read_machine(decode_text(name, std::move(bytes)));
  at_place({name}, [&] { machine.settle(); });
  return machine;
}

Machine load_machine(const std::string& name_or_path, const Names& overrides) {
  Machine machine = load(find_machine(name_or_path, {}), 0);
  for (const std::string& assignment : overrides) {
    const std::pair parts = split_assignment("--set", assignment);
    at_place({"--set"}, [&] { machine.set(parts.first, parts.second, "set with --set"); });
  }
  at_place({name_or_path}, [&] { machine.settle(); });
  return machine;
}

}  // namespace archsim
