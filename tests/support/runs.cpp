#include "tests/support/runs.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "archsim/support/error.hpp"
#include "frontends/cli/commands.hpp"
#include "frontends/readers/machine_reader.hpp"
#include "frontends/readers/trace_reader.hpp"
#include "frontends/reports/listings.hpp"
#include "rtl_models/rtl.hpp"

namespace archsim::test {
namespace {

template <class Items, class NameOf = std::identity>
std::size_t position_of(const Items& items, std::string_view name, NameOf name_of = {}) {
  const auto found = std::ranges::find(items, name, name_of);
  if (found == items.end()) throw std::invalid_argument("no such name: " + std::string(name));
  return found - items.begin();
}

Trace trace_from(const Machine& machine, const std::string& text) {
  return read_trace(decode_text("t", text), &machine, {});
}

}  // namespace

Machine machine_from(const std::string& spec) {
  const auto words = split(trim(spec), ' ');
  return load_machine(std::string(words[0]), Names(words.begin() + 1, words.end()));
}

Totals::Totals(const std::string& machine_spec, const std::string& trace_text, Engine engine,
               bool verify)
    : machine_(machine_from(machine_spec)), result_(machine_.model->empty_result()) {
  const Trace trace = trace_from(machine_, trace_text);
  const auto run_rtl = [&](const Program& program, Memory& memory) {
    return rtl::run(machine_, program, memory, {});
  };
  const Simulation simulation =
      simulate(machine_, trace, {.engine = engine, .verify = verify, .run_rtl = run_rtl});
  result_ = simulation.total;
  verified_ = simulation.verified.value_or(VerificationResult{{"it was not verified"}});
}

double Totals::cause(std::string_view name) const {
  return result_.stack
      .by_cause[position_of(model().schema().causes, name, &CounterSchema::CauseName::name)]
      .real();
}

double Totals::counter(std::string_view name) const {
  const auto& names = model().schema().counters;
  const std::size_t number = position_of(names, name, &CounterSchema::CounterName::name);
  const Counter& counter = result_.counters[number];
  return names[number].is_ratio ? fraction(counter.part, counter.whole) : counter.part.real();
}

Count Totals::instructions(std::string_view name) const {
  return result_.instructions[position_of(model().instruction_set().instructions, name,
                                          &InstructionSpec::name)];
}

const Traffic& Totals::at(std::string_view level, Role role) const {
  return result_.memory[position_of(model().schema().levels, level)][static_cast<int>(role)];
}

double Totals::bytes_at(std::string_view level) const {
  Count bytes;
  for (const Traffic& traffic : result_.memory[position_of(model().schema().levels, level)]) {
    bytes += traffic.read_bytes + traffic.write_bytes;
  }
  return bytes.real();
}

std::string gemm(std::int64_t m, std::int64_t n, std::int64_t k, const std::string& more) {
  return fmt::format("gemm m={} n={} k={} {}\n", m, n, k, more);
}

std::string llama_attention(std::int64_t queries, std::int64_t keys, const std::string& more) {
  return fmt::format("attention heads=32 kv_heads=8 queries={} keys={} head_dim=128 {}", queries,
                     keys, more);
}

std::string bundled(const std::string& name) { return open_trace(name).read_all(1 << 20); }

std::string lowered(const std::string& machine_spec, const std::string& trace_text) {
  const Machine machine = machine_from(machine_spec);
  std::ostringstream out;
  write_lowered(out, machine, trace_from(machine, trace_text));
  return out.str();
}

std::string edited(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

int line_of(const std::string& text, const std::string& part) {
  return 1 + static_cast<int>(std::ranges::count(text.substr(0, text.find(part)), '\n'));
}

std::string error_of(const std::string& machine_spec, const std::string& trace_text) {
  try {
    const Totals totals(machine_spec, trace_text);
  } catch (const InputError& error) {
    return error.describe();
  }
  return "";
}

bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

Finished archsim(const Names& arguments) {
  std::ostringstream out;
  std::ostringstream err;
  const int status = run_command_line(arguments, {out, err});
  return {status, out.str(), err.str()};
}

std::string TempDir::write(const std::string& name, const std::string& bytes) const {
  folder_.write(name, bytes);
  return path(name);
}

bool TempDir::shell(const std::string& command) const {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): tests run one at a time
  return std::system(fmt::format("cd '{}' && ({}) >log 2>&1", path(""), command).c_str()) == 0;
}

std::string read_file(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

std::filesystem::path source_dir() { return ARCHSIM_SOURCE_DIR; }

std::vector<Row> shared_rows(const std::string& name) {
  const std::string text = read_file(source_dir() / ".." / "shared" / name);
  const auto lines = split(trim(text), '\n');
  const auto keys = split(trim(lines[0]), ',');
  std::vector<Row> rows;
  for (std::size_t line = 1; line < lines.size(); ++line) {
    const auto cells = split(trim(lines[line]), ',');
    Row& row = rows.emplace_back();
    for (std::size_t cell = 0; cell < keys.size(); ++cell) row.emplace(keys[cell], cells.at(cell));
  }
  return rows;
}

}  // namespace archsim::test
