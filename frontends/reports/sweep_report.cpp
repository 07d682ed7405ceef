#include "frontends/reports/sweep_report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "frontends/reports/quantities.hpp"
#include "frontends/reports/text_layout.hpp"

namespace archsim {
namespace {

class CsvSweep final : public SweepWriter {
 public:
  explicit CsvSweep(const SweepLayout& layout) : layout_(layout) {
    write_csv_header(layout.out, layout.record_of(0, {}, false));
  }
  void write(std::size_t point, const StudyRow& row, bool on_front) override {
    write_csv_row(layout_.out, layout_.record_of(point, row, on_front));
  }
  void finish(const Names& /*notes*/) override {}

 private:
  SweepLayout layout_;
};

class JsonSweep final : public SweepWriter {
 public:
  explicit JsonSweep(const SweepLayout& layout) : layout_(layout), json_(layout.out) {
    json_.open_report();
    json_.text("engine", engine_names()[static_cast<int>(layout.table.engine())]);
    json_.raw("varied", json_value(layout.table.grid().keys()));
    json_.open_array("rows");
  }
  void write(std::size_t point, const StudyRow& row, bool on_front) override {
    write_json_record(json_, layout_.record_of(point, row, on_front));
  }
  void finish(const Names& notes) override {
    json_.close();
    json_.raw("notes", json_value(notes));
    json_.close();
  }

 private:
  SweepLayout layout_;
  JsonWriter json_;
};

std::string number_text(std::string_view column, double value) {
  if (column.ends_with("seconds")) return with_prefix(value, "s");
  if (column == "energy_j" || column.starts_with("energy.")) return with_prefix(value, "J");
  if (column == "power_w") return with_prefix(value, "W");
  if (column.ends_with("utilization") || column == "system.scaling_efficiency")
    return percent(value);
  if (column.starts_with("macs_per_s")) return with_prefix(value, "MAC/s");
  constexpr double kLargestCount = 0x1p62;
  if (value >= kLargestCount) return fmt::format("{:.3e}", value);
  const auto whole = static_cast<std::int64_t>(value);
  if (column.starts_with("bytes.") || column.ends_with("_bytes")) return bytes_text(whole);
  return value >= 1000 ? compact(whole) : fmt::format("{:.4g}", value);
}

// Widths are fixed before the first row, so that rows need not wait for the last.
class TextSweep final : public SweepWriter {
 public:
  explicit TextSweep(const SweepLayout& layout) : layout_(layout) {
    const Grid& grid = layout.table.grid();
    add_column("machine", grid.machines());
    for (std::size_t key = 0; key < grid.keys().size(); ++key) {
      add_column(grid.keys()[key], grid.values_of(key));
    }
    add_column("dtypes", {});
    add_measure("cycles", "999,999,999,999");
    add_measure("seconds", "999.9 ms");
    if (layout.generates) {
      for (const char* name : {"ttft_seconds", "tpot_seconds", "tokens_per_s"})
        add_measure(name, "");
    }
    add_measure("utilization", "");
    add_measure("bytes.dram", "999.9 MiB");
    add_measure("energy_j", "999.9 mJ");
    if (layout.has_servers) add_measure("system.scaling_efficiency", "");
    for (const Goal& goal : layout.goals) add_measure(goal.name, "999,999,999,999");
    if (!layout.goals.empty()) add_column("pareto", {});
    layout.out << aligned(header_, widths_) << '\n';
  }

  void write(std::size_t point, const StudyRow& row, bool on_front) override {
    const Record record = layout_.table.record_of(point, row);
    Names cells;
    for (std::size_t field = 0; field <= layout_.table.grid().keys().size(); ++field) {
      cells.push_back(printable(record[field].value));
    }
    if (!row.error.empty()) {
      layout_.out << aligned(cells, widths_) << "  error: " << row.error << '\n';
      return;
    }
    cells.push_back(row.dtypes);
    for (const std::string& name : measures_) {
      // With no MACs there is no utilization, which is not the same as an idle machine.
      const bool is_moot = name == "utilization" && number_in(record, "macs") == 0;
      const std::optional<double> value = is_moot ? std::nullopt : number_in(record, name);
      cells.push_back(value ? number_text(name, *value) : "-");
    }
    if (on_front) cells.emplace_back("*");
    layout_.out << aligned(cells, widths_) << (fits(record) ? "" : "  does not fit") << '\n';
  }

  void finish(const Names& notes) override {
    constexpr std::size_t kRowIndent = 6;
    Names wishes;
    for (const Goal& goal : layout_.goals) {
      wishes.push_back((goal.wants_most ? "most " : "least ") + printable(goal.name));
    }
    if (!wishes.empty() || !notes.empty()) layout_.out << '\n';
    if (!wishes.empty()) {
      write_paragraph(layout_.out, "*", "the Pareto front of " + join(wishes, " and "), kRowIndent);
    }
    for (const std::string& note : notes) write_paragraph(layout_.out, "note", note, kRowIndent);
  }

 private:
  void add_column(const std::string& name, const Names& values) {
    std::size_t width = header_.emplace_back(printable(name)).size();
    for (const std::string& value : values) width = std::max(width, printable(value).size());
    widths_.push_back(width);
  }

  void add_measure(const std::string& name, const std::string& widest) {
    if (std::ranges::count(header_, name) > 0) return;
    measures_.push_back(name);
    add_column(name, {widest});
  }

  SweepLayout layout_;
  Names header_;
  std::vector<std::size_t> widths_;
  Names measures_;
};

}  // namespace

Record SweepLayout::record_of(std::size_t point, const StudyRow& row, bool on_front) const {
  Record own;
  if (!goals.empty()) own.push_back(flag_field("pareto", on_front));
  own.push_back({"error", row.error, true});
  return table.record_of(point, row, own);
}

std::unique_ptr<SweepWriter> make_text_writer(const SweepLayout& layout) {
  return std::make_unique<TextSweep>(layout);
}

std::unique_ptr<SweepWriter> make_json_writer(const SweepLayout& layout) {
  return std::make_unique<JsonSweep>(layout);
}

std::unique_ptr<SweepWriter> make_csv_writer(const SweepLayout& layout) {
  return std::make_unique<CsvSweep>(layout);
}

}  // namespace archsim
