#include "core/models/spatial/config.hpp"

#include <algorithm>

#include "archsim/support/error.hpp"
#include "archsim/support/math.hpp"

namespace archsim::spatial {
namespace {

constexpr std::string_view kLetters = "ngkcpqrs";
constexpr double kMaxBytesPerCycle = 1e9;

bool says(const Names& words, std::string_view word) {
  return words.size() == 1 && lowercase(words.front()) == word;
}

char letter_in(std::string_view key, std::string_view word) {
  const char letter = lowercase(word).front();
  if (kLetters.find(letter) == std::string_view::npos) {
    fail("{} takes a convolution's dimensions, n g k c p q r s; not {}", key, quote(word));
  }
  return letter;
}

// `letters` are the operands that it may have.
void declare_operands(Settings& settings, const Settings::Label& label, OperandSet& field,
                      const Names& letters = {"a", "b", "c"}) {
  const auto set = [&field, letters, key = std::string(label.key)](std::string_view text) {
    const Names words = Settings::words_of(key, text);
    OperandSet operands;
    for (const std::string& word : says(words, "none") ? Names{} : words) {
      for (const char& letter : word) operands.set(choose("operand", {&letter, 1}, letters));
    }
    field = operands;
  };
  settings.add(label, fmt::format("any of {}; or none", join(letters, ", ")), set,
               [&field] { return words_for(field); });
}

void declare_loops(Settings& settings, const Settings::Label& label, AllowedLoops& field) {
  const auto set = [&field, key = std::string(label.key)](std::string_view text) {
    const Names words = Settings::words_of(key, text);
    AllowedLoops allowed{says(words, "any")};
    for (const std::string& word : allowed.is_any || says(words, "none") ? Names{} : words) {
      allowed.entries.push_back({letter_in(key, word)});
      if (word.size() == 1) continue;
      allowed.entries.back().most =
          parse_integer("a trip count in " + key, word.substr(1), 1, std::int64_t{1} << 40);
    }
    field = allowed;
  };
  settings.add(label, "any; none; or dimensions, such as k c4", set,
               [&field] { return words_for(field); });
}

void declare_order(Settings& settings, const Settings::Label& label, std::string& field) {
  const auto set = [&field, key = std::string(label.key)](std::string_view text) {
    const Names words = Settings::words_of(key, text);
    std::string letters;
    for (const std::string& word : says(words, "any") ? Names{} : words) {
      if (word.size() > 1 || letters.find(letter_in(key, word)) != std::string::npos)
        fail("{} takes different dimensions, such as q p; not {}", key, quote(text));
      letters.insert(letters.begin(), letter_in(key, word));
    }
    field = letters;
  };
  settings.add(label, "any; or dimensions, such as q p", set, [&field] {
    Names words;
    for (const char letter : field) words.emplace(words.begin(), 1, letter);
    return words.empty() ? Names{"any"} : words;
  });
}

void declare_storage(Settings& settings, const std::string& key, Config::StatedLevel& level) {
  settings.real({key + "kib", "KiB", "The capacity of one instance."}, level.kib, 0, real(kMaxKib));
  settings.flag({key + "pooled", "", "kib is that of all its instances together."},
                level.is_pooled);
  declare_operands(settings, {key + "keeps", "", "The operands that it holds."}, level.keeps);
  declare_operands(settings, {key + "optional", "", "Those that a mapping may send past it."},
                   level.optional);
  declare_operands(settings,
                   {key + "reloads", "", "Those that it fetches for every tile, changed or not."},
                   level.reloads);
  settings.choice({key + "buffering", "", "When a tile may arrive while the last is in use."},
                  level.buffering, {"auto", "single", "double", "shadow"});
  settings.real({key + "read_bytes", "B a cycle", "What an instance's port reads; 0 for no limit."},
                level.read_bytes, 0, kMaxBytesPerCycle);
  settings.real({key + "write_bytes", "B a cycle", "What its other port writes; 0 for no limit."},
                level.write_bytes, 0, kMaxBytesPerCycle);
  settings.flag({key + "one_port", "", "Writes take turns with reads, at read_bytes."},
                level.one_port);
  settings.integer(
      {key + "latency", "cycles", "Added to each tile that it gives to a level inside."},
      level.latency, 0, kMaxLatency);
  settings.real({key + "energy_scale", "", "Multiplies what an access costs at its size."},
                level.energy_scale, 0, 1e9);
  settings.integer({key + "x", "", "The columns of its fan-out."}, level.x, 1, kMaxMacUnits);
  settings.integer({key + "y", "", "The rows of its fan-out."}, level.y, 1, kMaxMacUnits);
}

// DRAM's other settings are those that every chip has, and `cores` is its fan-out.
void declare_level(Settings& settings, const std::string& name, Config::StatedLevel& level) {
  const std::string key = "level." + name + ".";
  if (name != "dram") declare_storage(settings, key, level);
  settings.integer({key + "word_bits", "bits", "The size of a word; 0 for each operand's own."},
                   level.word_bits, 0, 1024);
  declare_operands(settings, {key + "compresses", "", "The inputs that it holds without zeros."},
                   level.compresses, {"a", "b"});
  declare_operands(settings, {key + "multicast", "", "The inputs of which one read serves many."},
                   level.multicast, {"a", "b"});
  settings.flag({key + "reduces", "", "Its fan-out adds up the sums that come back."},
                level.reduces);
  declare_operands(settings, {key + "links", "", "What neighbours in its fan-out pass on."},
                   level.links);
  declare_loops(settings, {key + "loops", "", "The loops that the mapper may run here in time."},
                level.allowed[kInTime]);
  declare_loops(settings, {key + "x_loops", "", "The loops that the mapper may spread over x."},
                level.allowed[kOnX]);
  declare_loops(settings, {key + "y_loops", "", "The loops that the mapper may spread over y."},
                level.allowed[kOnY]);
  declare_order(settings,
                {key + "innermost", "", "The loops that it must put last, in this order."},
                level.innermost);
}

Names level_names_in(std::string_view text) {
  // Reports list the levels' energy beside that of these parts.
  static const Names reserved = {"arithmetic", "control", "clock", "static", "host", "none"};
  Names names;
  for (const std::string& name : Settings::words_of("levels", lowercase(text))) {
    if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789") != std::string::npos) {
      fail("{} cannot name a level; use letters, digits and _", quote(name));
    }
    if (std::ranges::count(names, name) + std::ranges::count(reserved, name) > 0) {
      fail("the name {} is taken; give this level another", quote(name));
    }
    names.push_back(name);
  }
  if (names.front() != "dram") fail("levels start with dram, not {}", quote(names.front()));
  if (std::ssize(names) > kMaxLevels) fail("more levels than the limit of {}", kMaxLevels);
  return names;
}

void declare_sequencer(Settings& settings, Config& config) {
  settings.add(
      {"sequencer.level", "", "The level whose tiles a sequencer cuts into instructions."},
      "a level, or none",
      [&config](std::string_view text) { config.sequencer_level = lowercase(trim(text)); },
      [&config] { return config.sequencer_level; });
  settings.add(
      {"sequencer.dimension", "", "The dimension that an instruction runs along."},
      "n | g | k | c | p | q | r | s",
      [&config](std::string_view text) {
        config.sequencer.letter =
            kLetters[choose("dimension", text, {"n", "g", "k", "c", "p", "q", "r", "s"})];
      },
      [&config] { return std::string(1, config.sequencer.letter); });
  settings.integer({"sequencer.run", "steps", "The most that one instruction covers."},
                   config.sequencer.run, 1, 1 << 20);
  settings.integer({"sequencer.cycles", "cycles", "From one instruction to the next, at least."},
                   config.sequencer.cycles, 1, kMaxLatency);
}

}  // namespace

Names words_for(const AllowedLoops& allowed) {
  if (allowed.is_any) return {"any"};
  Names words;
  for (const auto& [letter, most] : allowed.entries) {
    words.push_back(letter + (most == AllowedLoops::kAnyTrips ? "" : std::to_string(most)));
  }
  return words.empty() ? Names{"none"} : words;
}

Names words_for(OperandSet operands) {
  Names words;
  for (int operand = 0; operand < kOperands; ++operand) {
    if (operands.test(operand)) words.push_back(role_names()[operand]);
  }
  return words.empty() ? Names{"none"} : words;
}

void Config::declare(Settings& settings, const std::function<void()>& on_levels) {
  chip.declare(settings);
  settings.integer({"dram.burst_bytes", "B", "DRAM moves each run of elements in whole bursts."},
                   burst_bytes, 1, 4096);
  settings.add(
      {"levels", "", "The levels of storage, from DRAM inwards."}, "dram, and then any names",
      [this](std::string_view text) { level_names = level_names_in(text); },
      [this] { return level_names; });
  settings.dependent([this, on_levels](Settings& own) {
    for (const std::string& name : level_names) declare_level(own, name, levels[name]);
    on_levels();
  });
  settings.choice({"dataflow", "", "What the PEs hold, and which loops they may have."}, dataflow,
                  dataflow_names());
  settings.choice({"mapper.goal", "", "What the mapper makes least; edp is energy times time."},
                  search.goal, {"time", "energy", "edp"});
  settings.real({"mapper.effort", "", "Multiplies the number of mappings that it tries."},
                search.effort, 0.01, 10'000);
  settings.integer({"mapper.seed", "", "Picks its random choices."}, search.seed, 0, 1 << 30);
  declare_sequencer(settings, *this);
  settings.real({"sparsity.a_density", "", "The part of a that is not zero, unless an op says."},
                densities.a, 1e-6, 1);
  settings.real({"sparsity.b_density", "", "The part of b that is not zero, unless an op says."},
                densities.b, 1e-6, 1);
  declare_operands(settings, {"sparsity.gates", "", "A zero in these saves a MAC's energy."}, gates,
                   {"a", "b"});
  declare_operands(settings,
                   {"sparsity.skips", "", "A zero in these saves a MAC's cycle and its energy."},
                   skips, {"a", "b"});
  settings.integer({"vector.special_cycles", "cycles", "A PE's time for exp, tanh and the like."},
                   special_cycles, 1, 1000);
  chip.declare_host_link(settings);
}

Hierarchy Config::build() const {
  if (chip.warm) fail("a spatial machine keeps nothing between ops; set memory.warm=false");
  Hierarchy built{.burst_bytes = burst_bytes, .ideal = chip.ideal, .gates = gates, .skips = skips};
  double instances = 1;
  for (const std::string& name : level_names) {
    const StatedLevel& stated = levels.at(name);
    Level& level = built.levels.emplace_back(static_cast<const Level&>(stated));
    level.name = name;
    level.bytes = stated.kib * kKib / (stated.is_pooled ? instances : 1);
    if (built.levels.size() == 1) level.x = chip.cores;
    instances *= real(level.x * level.y);
  }
  if (instances > kMaxMacUnits) {
    fail("its fan-outs multiply to {:.0f} MACs, over the limit of {}", instances, kMaxMacUnits);
  }
  Level& dram = built.levels.front();
  dram.one_port = true;
  dram.read_bytes =
      chip.ideal || chip.dram_gb_per_s == kMaxBandwidth ? 0 : chip.dram_bytes_per_cycle();
  dram.latency = chip.ideal ? 0 : chip.dram_latency();
  if (sequencer_level != "none") {
    built.sequencer = sequencer;
    built.sequencer.level = choose("sequencer.level", sequencer_level, level_names);
  }
  apply(dataflow, built);
  return built;
}

}  // namespace archsim::spatial
