#include "frontends/reports/study_table.hpp"

#include <algorithm>
#include <charconv>
#include <iterator>

#include "archsim/support/error.hpp"
#include "frontends/readers/source_text.hpp"
#include "frontends/reports/system_report.hpp"

namespace archsim {
namespace {

using ColumnVisitor = std::function<void(const std::string& name, const std::string& value)>;

void visit_ratios(const StudyRun& run, const ColumnVisitor& visit) {
  const Count macs = run.simulation.total.macs;
  const Names& levels = run.machine->model->schema().levels;
  visit("fits", run.fits() ? "true" : "false");
  visit("macs_per_s", fmt::format("{}", run.macs_per_s()));
  visit("samples_per_s", run.samples ? fmt::format("{}", run.throughput()) : "");
  visit_tokens(run.simulation,
               [&](std::span<const std::string_view> path, const std::string& value) {
                 visit(std::string(path.front()), value);
               });
  for (const std::string& level : levels) visit("bytes." + level, run.bytes_at(level).text());
  for (const std::string& level : levels) {
    visit("accesses_per_mac." + level,
          macs > 0 ? fmt::format("{}", fraction(run.accesses_at(level), macs)) : "");
  }
}

void visit_columns(const StudyRun& run, const ColumnVisitor& visit) {
  const auto joined = [&](std::span<const std::string_view> path, const std::string& value) {
    visit(join({path.begin(), path.end()}, "."), value);
    if (path.front() == "exact") visit_ratios(run, visit);
  };
  visit_counts(run.simulation, run.simulation.total, {}, joined);
  visit_estimates(run.simulation, run.simulation.total, joined);
  visit_die(*run.simulation.machine, joined);
  const CounterSchema& names = run.machine->model->schema();
  for (const std::size_t cause : {names.host_link_cause(), names.interconnect_cause()}) {
    visit("breakdown." + names.causes[cause].name,
          run.simulation.total.stack.by_cause[cause].text());
  }
  visit_system_fields(run.simulation, joined);
}

// A run with no work, which has every field that one on this machine can have.
StudyRun blank_run(const Machine& machine, Engine engine) {
  Result result = machine.model->empty_result();
  if (engine == Engine::kFull) {
    for (auto& level : result.memory) level.front().hits = 1;
  }
  const std::shared_ptr<const Machine> unowned(std::shared_ptr<const Machine>(), &machine);
  return {unowned, nullptr, {&machine, engine, {}, result}, {}, {}};
}

}  // namespace

StudyTable::StudyTable(const Study& study) : grid_(&study.grid()), engine_(study.engine()) {
  const Grid& grid = study.grid();
  const Names needed = {"dtypes",  "cycles",     "seconds",       "macs",  "utilization",
                        "exact",   "macs_per_s", "samples_per_s", "error", "pareto",
                        "fastest", "why",        "fits"};
  for (const std::string& key : grid.keys()) {
    if (std::ranges::count(needed, key) > 0) {
      fail("--vary: {} is a column of the results; give that variable another name", quote(key));
    }
  }
  for (const Machine& machine : study.machines()) {
    Names own;
    visit_columns(blank_run(machine, engine_),
                  [&](const std::string& name, const std::string&) { own.push_back(name); });
    merge_names(columns_, own);
  }
  for (const std::string& key : grid.keys()) std::erase(columns_, key);
  for (const std::string& name : columns_) positions_.emplace(name, positions_.size());
}

StudyRow StudyTable::row_of(const StudyRun& run) const {
  Names values(columns_.size());
  const auto keep = [&](const std::string& name, const std::string& value) {
    const auto found = positions_.find(name);
    if (found != positions_.end()) values[found->second] = value;
  };
  visit_columns(run, keep);
  StudyRow row{.dtypes = run.dtypes(), .values = join(values, ",")};
  row.values.shrink_to_fit();
  for (const std::string& note : run.shared_notes()) row.notes.push_back(printable(as_utf8(note)));
  return row;
}

StudyRow StudyTable::row_of(const SweepPoint& point) const {
  if (point.run) return row_of(*point.run);
  if (!point.error) return {};
  const InputError& error = *point.error;
  return {.error =
              printable(as_utf8(error.place().file.empty() ? error.what() : error.describe()))};
}

Record StudyTable::record_of(std::size_t point, const StudyRow& row, const Record& own) const {
  const Grid::Point at = grid_->at(point);
  Record record = {{"machine", grid_->machines()[at.machine], true}};
  for (std::size_t key = 0; key < at.values.size(); ++key) {
    record.push_back(typed_field(grid_->keys()[key], at.values[key]));
  }
  record.push_back({"dtypes", row.dtypes, true});
  record.insert(record.end(), own.begin(), own.end());
  std::vector<std::string_view> values = split(row.values, ',');
  values.resize(columns_.size());
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    record.push_back({columns_[column], std::string(values[column])});
  }
  return record;
}

std::optional<double> number_in(const Record& record, std::string_view name) {
  const auto field = std::ranges::find(record, name, &Field::name);
  if (field == record.end() || field->is_text) return {};
  std::string_view text = field->value;
  return take_real(text);
}

bool fits(const Record& record) {
  return std::ranges::find(record, "fits", &Field::name)->value == "true";
}

void merge_names(Names& all, const Names& more) {
  auto place = all.begin();
  for (const std::string& name : more) {
    const auto known = std::ranges::find(all, name);
    place = (known != all.end() ? known : all.insert(place, name)) + 1;
  }
}

}  // namespace archsim
