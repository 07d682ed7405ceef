#include "frontends/reports/token_serving_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "frontends/reports/quantities.hpp"
#include "frontends/reports/records.hpp"
#include "frontends/reports/serving_report.hpp"
#include "frontends/reports/text_layout.hpp"

namespace archsim {
namespace {

using TokenService = TokenServing::Service;

constexpr std::size_t kServingIndent = 10;

// By StepLimit: its name, and what it means.
constexpr std::array<std::array<const char*, 2>, 3> kStepLimits = {
    {{"cache", "the KV cache is full"},
     {"max_batch", "the batch is full"},
     {"step_tokens", "prompts fill the steps"}}};

Record server_record(const TokenService& service) {
  return {{"machine", service.machine, true},
          {"max_batch", std::to_string(service.max_batch)},
          {"step_tokens", std::to_string(service.step_tokens)},
          flag_field("fits", service.fits)};
}

Record load_record(const TokenService& service, const TokenServing::Row& row) {
  const TokensServed served = row.served.value_or(TokensServed{});
  const auto number = [&](auto value) { return row.served ? fmt::format("{}", value) : ""; };
  Record record = server_record(service);
  record.insert(record.end(), {flag_field("highest", row.highest),
                               {"rate", number(served.rate)},
                               {"requests_per_s", number(served.requests_per_s)},
                               {"tokens_per_s", number(served.tokens_per_s)},
                               {"ttft_seconds", number(served.ttft.mean)},
                               {"ttft_p50_seconds", number(served.ttft.p50)},
                               {"ttft_p99_seconds", number(served.ttft.p99)},
                               {"tpot_seconds", number(served.tpot.mean)},
                               {"tpot_p50_seconds", number(served.tpot.p50)},
                               {"tpot_p99_seconds", number(served.tpot.p99)},
                               {"gap_p99_seconds", number(served.longest_gap.p99)},
                               {"mean_seconds", number(served.whole.mean)},
                               {"p50_seconds", number(served.whole.p50)},
                               {"p99_seconds", number(served.whole.p99)},
                               {"mean_batch", number(served.mean_batch)},
                               {"cache_used", number(served.cache_used)},
                               {"busy", number(served.busy)},
                               {"overloaded", number(row.overloaded)}});
  return record;
}

std::string lengths_text(const TokenServing::Lengths& lengths) {
  if (lengths.mean == static_cast<double>(lengths.most)) return grouped(lengths.most) + " tokens";
  return fmt::format("{} tokens on average, and at most {}", grouped(std::llround(lengths.mean)),
                     grouped(lengths.most));
}

std::string limits_text(const LatencyLimits& limits) {
  Names parts;
  const auto add = [&](const char* what, const std::optional<double>& seconds) {
    if (seconds) parts.push_back(fmt::format("{} within {}", what, with_prefix(*seconds, "s")));
  };
  add("TTFT", limits.ttft);
  add("TPOT", limits.tpot);
  add("whole requests", limits.whole);
  return join(parts, " and of ");
}

std::string service_text(const TokenService& service) {
  std::string text =
      fmt::format("{}: up to {} sequences and {} tokens in a step", printable(service.machine),
                  grouped(service.max_batch), grouped(service.step_tokens));
  if (service.stages > 1) text += fmt::format(", with {} steps in its pipeline", service.stages);
  if (service.replicas > 1) text += fmt::format(", on each of {} replicas", service.replicas);
  if (service.cache_bytes)
    text += fmt::format("; {} of a chip for the KV cache",
                        bytes_text(std::llround(*service.cache_bytes)));
  return service.fits ? text : text + ", so it DOES NOT FIT";
}

Names load_cells(const TokenServing::Row& row) {
  if (!row.served) return {"none *"};
  const TokensServed& served = *row.served;
  const auto time = [](double seconds) { return with_prefix(seconds, "s"); };
  Names cells = {fmt::format("{:.4g}", served.rate),
                 grouped(std::llround(served.tokens_per_s)),
                 time(served.ttft.p50),
                 time(served.ttft.p99),
                 time(served.tpot.p50),
                 time(served.tpot.p99),
                 fmt::format("{:.1f}", served.mean_batch),
                 percent(served.cache_used)};
  if (row.overloaded || row.highest) cells.emplace_back(row.highest ? "*" : "!");
  return cells;
}

}  // namespace

void write_text(std::ostream& out, const TokenServing& serving) {
  const auto paragraph = [&](std::string_view label, const std::string& text) {
    write_paragraph(out, label, text, kServingIndent);
  };
  paragraph("requests",
            fmt::format("{}, {}", grouped(static_cast<std::int64_t>(serving.requests)),
                        serving.seed ? fmt::format("Poisson arrivals, seed {}", *serving.seed)
                                     : "recorded arrivals"));
  paragraph("prompts", lengths_text(serving.prompts));
  paragraph("answers", lengths_text(serving.new_tokens));
  paragraph("steps", fmt::format("{} are simulated, and the times of the others interpolated",
                                 grouped(serving.simulated_steps)));
  bool overloads = false;
  for (const TokenService& service : serving.services) {
    const TokensServed& most = service.saturated;
    out << '\n';
    paragraph("server", service_text(service));
    paragraph("sustains", fmt::format("{:.4g} requests/s and {} tokens/s, when {}",
                                      most.requests_per_s, grouped(std::llround(most.tokens_per_s)),
                                      kStepLimits[static_cast<int>(most.limit)][1]));
    std::vector<Names> rows = {{"offered/s", "tokens/s", "TTFT p50", "TTFT p99", "TPOT p50",
                                "TPOT p99", "batch", "cache"}};
    std::ranges::transform(service.rows, std::back_inserter(rows), load_cells);
    write_columns(out, rows);
    overloads = overloads || std::ranges::any_of(service.rows, &TokenServing::Row::overloaded);
  }
  out << "\nTTFT is the time to the first token, and TPOT the time for each later one\n";
  if (overloads) out << "! overloaded: the queue keeps growing, and TTFT with it\n";
  if (serving.limits.any())
    write_paragraph(out, "*", "the highest rate with the p99 of " + limits_text(serving.limits), 2);
  if (!serving.notes.empty()) out << '\n';
  for (const std::string& note : serving.notes) paragraph("note", note);
}

void write_results(JsonWriter& json, const TokenServing& serving) {
  json.raw("requests", std::to_string(serving.requests));
  if (serving.seed) json.raw("seed", std::to_string(*serving.seed));
  for (const auto& [key, lengths] :
       {std::pair("prompts", serving.prompts), std::pair("new_tokens", serving.new_tokens)}) {
    write_json_record(json, {{"mean", json_value(lengths.mean)}, {"max", json_value(lengths.most)}},
                      key);
  }
  if (serving.limits.ttft) json.raw("max_ttft_seconds", json_value(*serving.limits.ttft));
  if (serving.limits.tpot) json.raw("max_tpot_seconds", json_value(*serving.limits.tpot));
  if (serving.limits.whole) json.raw("max_p99_seconds", json_value(*serving.limits.whole));
  json.raw("simulated_steps", json_value(serving.simulated_steps));
  json.open_array("rows");
  for (const TokenService& service : serving.services) {
    for (const TokenServing::Row& row : service.rows)
      write_json_record(json, load_record(service, row));
  }
  json.close();
  json.open_array("service");
  for (const TokenService& service : serving.services) {
    Record record = server_record(service);
    record.insert(
        record.end(),
        {{"replicas", std::to_string(service.replicas)},
         {"stages", std::to_string(service.stages)},
         {"cache_bytes", service.cache_bytes ? fmt::format("{:.0f}", *service.cache_bytes) : ""},
         {"max_requests_per_s", json_value(service.saturated.requests_per_s)},
         {"max_tokens_per_s", json_value(service.saturated.tokens_per_s)},
         {"limit", kStepLimits[static_cast<int>(service.saturated.limit)][0], true}});
    write_json_record(json, record);
  }
  json.close();
}

void write_json(std::ostream& out, const TokenServing& serving) {
  write_serving_json(out, serving);
}

void write_csv(std::ostream& out, const TokenServing& serving) {
  write_csv_header(out, load_record(serving.services.front(), {}));
  for (const TokenService& service : serving.services) {
    for (const TokenServing::Row& row : service.rows) write_csv_row(out, load_record(service, row));
  }
}

}  // namespace archsim
