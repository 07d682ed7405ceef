#include "frontends/importers/times_table.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "archsim/ops/gemm.hpp"
#include "archsim/ops/limits.hpp"
#include "archsim/support/error.hpp"
#include "archsim/support/words.hpp"
#include "frontends/importers/uncosted.hpp"
#include "frontends/readers/op_columns.hpp"
#include "frontends/readers/time_unit.hpp"

namespace archsim {
namespace {

// The first of each is its name here. They are as column_key gives them.
constexpr auto kTimesHeadings = std::to_array<std::string_view>(
    {"m", "n", "k", "batch b bs batches batchsize batchcount", "name layer layername"});

bool is_header(const TableRow& row) {
  return std::ranges::count_if(row.cells, [](const std::string& cell) {
           return is_among(column_key(cell), "m n k");
         }) >= 2;
}

// For a heading such as avg_time_ms or "Median (us)".
double seconds_per_unit_of_statistic(std::string_view heading) {
  const std::string key = column_key(heading);
  const auto opens_key = [&](std::string_view word) { return key.starts_with(word); };
  return std::ranges::any_of(split("avg average mean median run elapsed exec kernel gpu", ' '),
                             opens_key)
             ? seconds_per_last_word(heading)
             : 0;
}

// The rows under one header.
class TimesReader {
 public:
  TimesReader(const Table& table, const TableRow& header) : table_(table), header_(header) {
    const auto has_unit = [](const std::string& cell) { return seconds_per_unit(cell) != 0; };
    const auto unit_of = std::ranges::any_of(header.cells, has_unit)
                             ? seconds_per_unit
                             : seconds_per_unit_of_statistic;
    for (std::size_t column = 0; column < header.cells.size(); ++column) {
      std::string_view heading = header.cells[column];
      // hipblaslt-bench numbers its results, as in "[0]:transA".
      if (heading.starts_with('[') && !heading.ends_with(']'))
        heading.remove_prefix(heading.find(']') + 1);
      const std::string key = column_key(heading);
      is_blas_ = is_blas_ || is_among(key, "rocblasgflops hipblasgflops hipblasltgflops");
      const auto known = std::ranges::find_if(
          kTimesHeadings, [&](std::string_view spellings) { return is_among(key, spellings); });
      if (known != kTimesHeadings.end()) {
        claim(split(*known, ' ')[0], column);
      } else if (unit_of(heading) != 0) {
        claim("time", column);
        unit_ = unit_of(heading);
      } else if (is_type_of_d(heading) ||
                 (!op_columns_.claim(heading, column) && !heading.empty())) {
        others_.push_back(column);
      }
    }
    for (const char* key : {"m", "n", "k"}) {
      if (!columns_.contains(key)) fail("the header has no column {}", key);
    }
    if (unit_ == 0) fail("the header has no time with a unit; call it time_us, time_ms or time_s");
  }

  // It is what rocblas-bench or hipblaslt-bench printed: column-major, amid other output.
  [[nodiscard]] bool is_blas() const { return is_blas_; }

  // A layer may be called sum or mean, so such a row must also lack a GEMM's sizes.
  [[nodiscard]] bool is_total(const TableRow& row) const {
    if (!is_summary(row)) return false;
    const auto is_size = [&](const char* key) {
      return is_numeric(cell(row, key)) && !contains(cell(row, key), ".");
    };
    const std::string name = column_key(cell(row, "name"));
    return !is_among(name, "sum mean average") || !is_size("m") || !is_size("n") || !is_size("k");
  }

  void note_other_columns(const TableRow& row, std::set<std::string>& unused,
                          Uncosted& uncosted) const {
    for (const std::size_t column : others_) {
      const std::string& heading = header_.cells[column];
      const bool is_bench_option = is_blas_ && heading != "grouped_gemm";
      if (!is_bench_option && may_change_work(heading, row.cell(column))) {
        uncosted.add("the column " + quote(heading), fmt::format("line {}", row.line));
      } else {
        unused.insert(quote(heading));
      }
    }
  }

  [[nodiscard]] TraceOp read(const TableRow& row) const {
    if (row.cells.size() > header_.cells.size()) {
      fail("this row has {} cells, and the header {}; put quotes around a cell with a comma in it",
           row.cells.size(), header_.cells.size());
    }
    Op op{Gemm{cell(row, "batch").empty() ? 1 : size(row, "batch"), size(row, "m"), size(row, "n"),
               size(row, "k")}};
    op_columns_.read(table_, row, op);
    if (Gemm* gemm = op.shape.edit<Gemm>(); is_blas_) {
      std::swap(gemm->m, gemm->n);
      std::swap(gemm->trans_a, gemm->trans_b);
      if (op.b_dtype) std::swap(op.dtype, op.b_dtype);
    }
    check_types(op);
    checked_work(op);
    return {.name = std::string(cell(row, "name")),
            .line = row.line,
            .work = op,
            .measured_seconds = seconds(cell(row, "time"))};
  }

 private:
  // BLAS calls its result D.
  [[nodiscard]] bool is_type_of_d(std::string_view heading) const {
    return heading == "d_type" && std::ranges::count(header_.cells, "a_type") > 0;
  }
  void claim(std::string_view key, std::size_t column) {
    if (const auto [earlier, is_new] = columns_.emplace(key, column); !is_new) {
      fail("columns {} and {} give the same thing; keep one", quote(header_.cells[earlier->second]),
           quote(header_.cells[column]));
    }
  }
  [[nodiscard]] std::string_view cell(const TableRow& row, std::string_view key) const {
    const auto column = columns_.find(key);
    return column == columns_.end() ? "" : row.cell(column->second);
  }
  [[nodiscard]] std::int64_t size(const TableRow& row, std::string_view key) const {
    return table_.integer(key, cell(row, key), 1, limits::kDimension);
  }
  // A run that failed leaves a word such as NaN or OOM, or nothing.
  [[nodiscard]] std::optional<double> seconds(std::string_view time) const {
    constexpr double kMinSeconds = 1e-12;
    constexpr double kMaxSeconds = 1e12;
    const auto may_be_digit = [](unsigned char letter) {
      return letter >= 0x80 || is_digit(static_cast<char>(letter));
    };
    if (time.starts_with('#') || time == "\u2014" || std::ranges::none_of(time, may_be_digit))
      return {};
    const double value = table_.real("the time", time) * unit_;
    if (value < kMinSeconds || value > kMaxSeconds) {
      fail("the time must be from 10^-12 to 10^12 seconds, not {}", quote(time));
    }
    return value;
  }

  const Table& table_;
  const TableRow& header_;
  std::map<std::string_view, std::size_t> columns_;
  OpColumns op_columns_;
  std::vector<std::size_t> others_;
  double unit_ = 0;
  bool is_blas_ = false;
};

}  // namespace

bool has_times_header(std::string_view text) {
  return std::ranges::any_of(split(text, '\n'), [](std::string_view line) {
    std::string cells(line);
    std::ranges::replace_if(
        cells, [](char letter) { return letter == ';' || letter == '\t'; }, ',');
    return std::ranges::count_if(split(cells, ','), [](std::string_view cell) {
             return is_among(column_key(cell), "m n k");
           }) == 3;
  });
}

Trace read_measured_times(const SourceText& source, bool skip_uncosted) {
  constexpr std::size_t kMostListed = 12;
  const Table table(source, is_header);
  const std::vector<TableRow>& rows = table.rows();
  auto header = std::ranges::find_if(rows, is_header);
  if (header == rows.end()) {
    throw InputError("no row names the columns; start with one such as m,n,k,dtype,time_us",
                     {source.name, 1});
  }
  std::optional<TimesReader> reader;
  at_place({source.name, header->line}, [&] { reader.emplace(table, *header); });
  Trace trace{source.name, {}};
  std::set<std::string> unused;
  Uncosted uncosted;
  for (auto row = rows.begin(); row != rows.end(); ++row) {
    const std::ptrdiff_t numbers = std::ranges::count_if(row->cells, is_numeric);
    at_place({source.name, row->line}, [&] {
      if (numbers == 0 && is_header(*row)) {  // files that were joined have one each
        header = row;
        reader.emplace(table, *row);
      } else if (numbers < 3 && (row < header || reader->is_blas())) {
        return;  // a title
      } else if (reader->is_total(*row) || (numbers == 0 && row == header + 1)) {
        trace.notes.push_back(
            fmt::format("line {} is skipped, as a row of totals or units", row->line));
      } else {
        if (std::ssize(trace.ops) == limits::kOps)
          fail("more rows than the limit of {}", limits::kOps);
        trace.ops.push_back(reader->read(*row));
        reader->note_other_columns(*row, unused, uncosted);
      }
    });
  }
  if (trace.ops.empty()) throw InputError("no row follows the header", {source.name, header->line});
  at_place({source.name, header->line}, [&] { uncosted.settle(skip_uncosted, trace.notes); });
  if (!unused.empty()) {
    trace.notes.push_back("columns not used: " +
                          listed({unused.begin(), unused.end()}, kMostListed));
  }
  return trace;
}

}  // namespace archsim
