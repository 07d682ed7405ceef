#include <fmt/format.h>

#include <algorithm>

#include "archsim/studies/study_run.hpp"
#include "core/runner/architectures.hpp"
#include "frontends/reports/estimates_text.hpp"
#include "frontends/reports/fields.hpp"
#include "frontends/reports/kernel_report.hpp"
#include "frontends/reports/quantities.hpp"
#include "frontends/reports/rated_peak.hpp"
#include "frontends/reports/reports.hpp"
#include "frontends/reports/system_report.hpp"
#include "frontends/reports/text_layout.hpp"

namespace archsim {
namespace {

constexpr std::size_t kLabelWidth = 13;
constexpr std::size_t kSlowestShown = 5;
constexpr std::size_t kMeasuredShown = 10;
constexpr std::size_t kNameWidth = 28;
constexpr double kBarWidth = 30;

std::string shape_text(const Simulation::Entry& entry) {
  if (const Transfer* transfer = entry.transfer())
    return fmt::format("{} of {}", entry.kind_name(), bytes_text(transfer->bytes));
  return entry.once->shape.summary();
}

class TextReport {
 public:
  TextReport(std::ostream& out, const Simulation& simulation)
      : out_(out),
        simulation_(simulation),
        model_(*simulation.machine->model),
        names_(model_.schema()),
        total_(simulation.total) {
    for (const Simulation::Entry& entry : simulation.entries) {
      slowest_.insert(std::ranges::upper_bound(slowest_, entry.cycles(), std::greater{},
                                               &Simulation::Entry::cycles),
                      &entry);
      if (slowest_.size() > kSlowestShown) slowest_.pop_back();
    }
  }

  void write(const Names& notes) {
    summary();
    causes();
    write_link_times(out_, simulation_);
    accesses();
    miss_rates();
    simulation_.entries.size() > 1 ? slowest_ops() : counters();
    measured_times();
    write_kernel_profiles(out_, simulation_);
    assumptions();
    for (const std::string& note : notes) paragraph("note", note);
  }

 private:
  // A label, and its text wrapped beside it; nothing without a text.
  void paragraph(std::string_view label, std::string_view text) {
    if (!text.empty()) write_paragraph(out_, label, text, kLabelWidth);
  }

  [[nodiscard]] std::string utilization_text() const {
    std::string whole = percent(total_.utilization());
    const bool is_kernel = simulation_.entries.back().once->profile != nullptr;
    if (total_.macs == 0) {
      return fmt::format(
          "none, as {}; arithmetic takes {} of the cycles",
          is_kernel ? "only fused multiply-adds of floats are MACs" : "only products have MACs",
          percent(total_.stack.by_cause[kCompute].real() / std::max(1.0, total_.cycles().real())));
    }
    if (!names_.counts_cycles_in_use) return whole;
    return fmt::format("{} = {} spatial x {} temporal", whole,
                       percent(total_.spatial_utilization()),
                       percent(total_.temporal_utilization()));
  }

  // The ops of each dataflow, if there is more than one.
  void dataflows() {
    constexpr std::string_view kGroup = "ops_by_dataflow.";
    Names used;
    for (std::size_t counter = 0; counter < names_.counters.size(); ++counter) {
      const std::string& name = names_.counters[counter].name;
      const Count ops = total_.counters[counter].part;
      if (!name.starts_with(kGroup) || ops == 0) continue;
      used.push_back(fmt::format("{} for {} op{}", name.substr(kGroup.size()), grouped(ops),
                                 ops == 1 ? "" : "s"));
    }
    if (used.size() > 1) paragraph("dataflows", join(used, ", "));
  }

  void summary() {
    const Simulation::Entry& first = simulation_.entries.front();
    const Machine& machine = *simulation_.machine;
    const double hertz = model_.chip().clock_mhz * 1e6;
    const double seconds = simulation_.seconds(total_);
    paragraph("machine", fmt::format("{} ({} at {:g} MHz), {} engine", printable(machine.name),
                                     machine.architecture->name, model_.chip().clock_mhz,
                                     engine_names()[static_cast<int>(simulation_.engine)]));
    paragraph("chips", describe_chips(simulation_));
    paragraph("run with", join(shown_variables(simulation_.variables), ", "));
    paragraph("work",
              fmt::format(
                  "{}, {} MACs",
                  simulation_.entries.size() > 1
                      ? fmt::format("{} ops", simulation_.entries.size())
                      : fmt::format(
                            "{}: {}{}", shortened(first.op->name, kNameWidth), shape_text(first),
                            first.op->count > 1 ? fmt::format(", {} times", first.op->count) : ""),
                  grouped(total_.macs)));
    paragraph("time",
              fmt::format("{}, {} cycles{}", with_prefix(seconds, "s"), grouped(total_.cycles()),
                          total_.stack.exact ? "" : " (partly extrapolated)"));
    if (total_.macs > 0) {
      // With several types, the peak is the rate at which this mix of them could go.
      paragraph(
          "achieved",
          fmt::format("{} of a peak of {}", with_prefix(total_.macs.real() / seconds, "MAC/s"),
                      with_prefix(total_.products() / total_.cycles_at_peak * hertz, "MAC/s")));
    }
    if (const std::optional<double> rated = rated_macs_per_s(simulation_)) {
      paragraph(
          "rated peak",
          fmt::format(
              "{} ({}), at {:g} MHz", with_prefix(*rated, "MAC/s"),
              with_prefix(2 * *rated,
                          is_integer(simulation_.entries.back().once->dtype) ? "OP/s" : "FLOP/s"),
              model_.chip().rated_mhz));
    }
    if (const std::string tokens = describe_tokens(simulation_); !tokens.empty())
      paragraph("tokens", tokens);
    paragraph("utilization", utilization_text());
    dataflows();
    if (const auto& verified = simulation_.verified) {
      paragraph("values", fmt::format("{}, rel_error {:.3g}", verified->ok() ? "right" : "WRONG",
                                      verified->rel_error));
    }
    paragraph("bottleneck", describe_bottleneck(simulation_, total_));
    paragraph("footprint", describe_footprint(simulation_));
    paragraph("energy", describe_energy(simulation_));
    paragraph("clock", describe_clock(simulation_));
    paragraph("area", describe_area(simulation_));
    paragraph("dies", describe_die(simulation_));
    paragraph("efficiency", describe_efficiency(simulation_));
  }

  void causes() {
    out_ << "\ncycles by cause\n";
    for (std::size_t cause = 0; cause < names_.causes.size(); ++cause) {
      const Count cycles = total_.stack.by_cause[cause];
      if (cycles == 0) continue;
      const double share = fraction(cycles, total_.cycles());
      const std::string bar(static_cast<std::size_t>(share * kBarWidth), '#');
      out_ << fmt::format("  {:<12}{:>16}{:>9}{}{}\n", names_.causes[cause].name, compact(cycles),
                          percent(share), bar.empty() ? "" : "  ", bar);
    }
  }

  void accesses() {
    out_ << fmt::format("\n{:<20}{:>17}{:>17}{:>13}{:>13}\n", "accesses", "reads", "writes", "read",
                        "written");
    for (std::size_t level = 0; level < names_.levels.size(); ++level) {
      std::string_view label = names_.levels[level];
      for (int role = 0; role < kRoleCount; ++role) {
        const Traffic& traffic = total_.memory[level][role];
        if (traffic == Traffic{}) continue;
        out_ << fmt::format("  {:<12} {:<5}{:>17}{:>17}{:>13}{:>13}\n", std::exchange(label, ""),
                            role_names()[role], compact(traffic.reads), compact(traffic.writes),
                            bytes_text(traffic.read_bytes), bytes_text(traffic.write_bytes));
      }
    }
  }

  void miss_rates() {
    std::string rows;
    for (std::size_t level = 0; level < names_.levels.size(); ++level) {
      std::string_view label = names_.levels[level];
      for (int role = 0; role < kRoleCount; ++role) {
        const Traffic& traffic = total_.memory[level][role];
        const Count lookups = traffic.hits + traffic.misses;
        if (lookups == 0) continue;
        rows += fmt::format("  {:<13}{:<5}{:>17}{:>17}{:>13}\n", std::exchange(label, ""),
                            role_names()[role], compact(traffic.hits), compact(traffic.misses),
                            percent(fraction(traffic.misses, lookups)));
      }
    }
    if (rows.empty()) return;
    out_ << fmt::format("\n{:<20}{:>17}{:>17}{:>13}\n", "caches", "hits", "misses", "miss rate")
         << rows;
  }

  void counters() {
    std::string rows;
    for (std::size_t number = 0; number < names_.counters.size(); ++number) {
      const CounterSchema::CounterName& name = names_.counters[number];
      const Counter& counter = total_.counters[number];
      if (!name.is_headline || counter == Counter{}) continue;
      rows +=
          fmt::format("  {:<26}{:>9}\n", name.name,
                      name.is_ratio ? fmt::format("{:.4g}", fraction(counter.part, counter.whole))
                                    : compact(counter.part));
    }
    if (!rows.empty()) out_ << "\ncounters\n" << rows;
  }

  void slowest_ops() {
    out_ << fmt::format("\n{:<32}{:>16}{:>9}{:>13}\n", "slowest ops", "cycles", "share",
                        "utilization");
    for (const Simulation::Entry* entry : slowest_) {
      out_ << fmt::format("  {:<30}{:>16}{:>9}{:>13}\n", shortened(entry->op->name, kNameWidth),
                          compact(entry->cycles()),
                          percent(fraction(entry->cycles(), total_.cycles())),
                          percent(entry->result().utilization()));
    }
  }

  // The ops that the source timed, longest first.
  void measured_times() {
    struct Row {
      std::string name;
      Count calls;
      double simulated = 0;
      double measured = 0;
    };
    std::vector<Row> rows;
    Row all;
    for (const Simulation::Entry& entry : simulation_.entries) {
      const std::optional<double>& measured = entry.op->measured_seconds;
      if (!measured) continue;
      rows.push_back({shortened(entry.op->name, kNameWidth), entry.op->count,
                      simulation_.seconds(entry.result()), *measured});
      all.calls += rows.back().calls;
      all.simulated += rows.back().simulated;
      all.measured += *measured;
    }
    if (rows.empty()) return;
    all.name = fmt::format("all {} that were timed", rows.size());
    std::ranges::stable_sort(rows, std::greater{}, &Row::measured);
    rows.resize(std::min(rows.size(), kMeasuredShown));
    if (rows.size() > 1) rows.push_back(all);
    constexpr std::string_view kTableColumns = "{:<30}{:>14}{:>13}{:>13}{:>10}\n";
    out_ << '\n'
         << fmt::format(kTableColumns, "timed ops", "calls", "simulated", "measured", "ratio");
    for (const Row& row : rows) {
      out_ << fmt::format(
          kTableColumns, "  " + row.name, compact(row.calls), with_prefix(row.simulated, "s"),
          with_prefix(row.measured, "s"),
          row.measured > 0 ? fmt::format("{:.3g}", row.simulated / row.measured) : "-");
    }
  }

  void assumptions() {
    const Simulation::Entry* slowest = nullptr;
    for (const Simulation::Entry& entry : simulation_.entries) {
      if (entry.transfer() == nullptr && (slowest == nullptr || entry.cycles() > slowest->cycles()))
        slowest = &entry;
    }
    if (slowest == nullptr) return;
    const Assumptions& assumed = slowest->once->assumptions;
    out_ << (simulation_.entries.size() > 1
                 ? "\nassumptions (all but the type are the slowest op's)\n"
                 : "\nassumptions\n");
    paragraph("  type", join(types_in(simulation_), ", "));
    paragraph("  tiling", assumed.tiling);
    paragraph("  overlap", assumed.overlap);
    paragraph("  operands", assumed.operands);
  }

  std::ostream& out_;
  const Simulation& simulation_;
  const Model& model_;
  const CounterSchema& names_;
  const Result& total_;
  std::vector<const Simulation::Entry*> slowest_;
};

}  // namespace

void write_text(std::ostream& out, const Simulation& simulation, const Names& notes) {
  TextReport(out, simulation).write(notes);
}

}  // namespace archsim
