#include "frontends/reports/serving_report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "frontends/reports/quantities.hpp"
#include "frontends/reports/records.hpp"
#include "frontends/reports/text_layout.hpp"

namespace archsim {
namespace {

constexpr std::size_t kIndent = 10;

Record record_of(const Serving::Row& row) {
  const Served served = row.served.value_or(Served{});
  const auto number = [&](auto value) { return row.served ? fmt::format("{}", value) : ""; };
  return {{"machine", row.machine, true},
          {"max_batch", std::to_string(row.max_batch)},
          flag_field("highest", row.highest),
          flag_field("fits", row.fits),
          {"rate", number(served.rate)},
          {"requests_per_s", number(served.requests_per_s)},
          {"mean_seconds", number(served.mean_seconds)},
          {"p50_seconds", number(served.p50_seconds)},
          {"p99_seconds", number(served.p99_seconds)},
          {"mean_batch", number(served.mean_batch)},
          {"busy", number(served.busy)},
          {"overloaded", number(served.overloaded)}};
}

bool is_overloaded(const Serving::Row& row) { return row.served && row.served->overloaded; }

void write_rows(std::ostream& out, const Serving& serving, bool highest) {
  std::vector<Names> rows = {
      {"machine", "max batch", "offered", "answered", "mean", "p50", "p99", "batch", "busy"}};
  for (const Serving::Row& row : serving.rows) {
    if (row.highest != highest) continue;
    Names& cells = rows.emplace_back(Names{printable(row.machine), std::to_string(row.max_batch)});
    if (!row.served) {
      cells.emplace_back("none");
      continue;
    }
    const Served& served = *row.served;
    cells.insert(cells.end(),
                 {with_prefix(served.rate, "/s"), with_prefix(served.requests_per_s, "/s"),
                  with_prefix(served.mean_seconds, "s"), with_prefix(served.p50_seconds, "s"),
                  with_prefix(served.p99_seconds, "s"), fmt::format("{:.1f}", served.mean_batch),
                  percent(served.busy)});
    if (served.overloaded) cells.emplace_back("!");
    if (!row.fits) cells.emplace_back("does not fit");
  }
  write_columns(out, rows);
}

}  // namespace

void write_text(std::ostream& out, const Serving& serving) {
  const std::string source =
      serving.seed ? fmt::format("Poisson arrivals, seed {}", *serving.seed) : "recorded arrivals";
  write_paragraph(
      out, "requests",
      fmt::format("{}, {}", grouped(static_cast<std::int64_t>(serving.requests)), source), kIndent);
  if (serving.max_wait > 0) {
    write_paragraph(out, "batching",
                    fmt::format("waits up to {} to fill", with_prefix(serving.max_wait, "s")),
                    kIndent);
  }
  std::string_view label = "service";
  for (const Serving::Service& service : serving.services) {
    const std::vector<double>& seconds = service.batch_seconds;
    std::string text = fmt::format("{}: {} for 1 request", printable(service.machine),
                                   with_prefix(seconds.front(), "s"));
    if (seconds.size() > 1) {
      text += fmt::format(", {} for {}", with_prefix(seconds.back(), "s"), seconds.size());
    }
    if (service.replicas > 1) text += fmt::format(", on each of {} replicas", service.replicas);
    write_paragraph(out, std::exchange(label, ""), text, kIndent);
  }
  if (!std::ranges::all_of(serving.rows, &Serving::Row::highest)) {
    out << '\n';
    write_rows(out, serving, false);
  }
  if (std::ranges::any_of(serving.rows, is_overloaded)) {
    out << "! overloaded: the queue keeps growing, and latency with it\n";
  }
  if (serving.max_p99) {
    out << fmt::format("\nhighest rate with p99 within {}\n", with_prefix(*serving.max_p99, "s"));
    write_rows(out, serving, true);
  }
  if (!serving.notes.empty()) out << '\n';
  for (const std::string& note : serving.notes) write_paragraph(out, "note", note, kIndent);
}

void write_results(JsonWriter& json, const Serving& serving) {
  json.raw("requests", std::to_string(serving.requests));
  if (serving.seed) json.raw("seed", std::to_string(*serving.seed));
  json.raw("max_wait_seconds", json_value(serving.max_wait));
  if (serving.max_p99) json.raw("max_p99_seconds", json_value(*serving.max_p99));
  json.open_array("rows");
  for (const Serving::Row& row : serving.rows) write_json_record(json, record_of(row));
  json.close();
  json.open_array("service");
  for (const Serving::Service& service : serving.services) {
    Names seconds;
    for (const double time : service.batch_seconds) seconds.push_back(json_value(time));
    write_json_record(json, {{"machine", service.machine, true},
                             {"batch_seconds", "[" + join(seconds, ", ") + "]"},
                             {"replicas", std::to_string(service.replicas)}});
  }
  json.close();
}

void write_json(std::ostream& out, const Serving& serving) { write_serving_json(out, serving); }

void write_csv(std::ostream& out, const Serving& serving) {
  write_csv_header(out, record_of(serving.rows.front()));
  for (const Serving::Row& row : serving.rows) write_csv_row(out, record_of(row));
}

}  // namespace archsim
