#include "frontends/grading/marking.hpp"

#include <cmath>
#include <nlohmann/json.hpp>
#include <span>

#include "archsim/support/error.hpp"
#include "frontends/reports/quantities.hpp"

namespace archsim::grading {
namespace {

using Json = nlohmann::json;

// A step is a key, a place in a list, or * for the sum over all of them.
std::optional<double> figure_at(const Json& node, std::span<const std::string_view> path) {
  if (path.empty()) {
    if (node.is_boolean()) return node.get<bool>() ? 1 : 0;
    return node.is_number() ? std::optional(node.get<double>()) : std::nullopt;
  }
  if (!node.is_structured()) return {};
  std::optional<double> sum;
  for (const auto& item : node.items()) {
    if (path.front() != "*" && path.front() != item.key()) continue;
    if (const std::optional<double> part = figure_at(item.value(), path.subspan(1)))
      sum = sum.value_or(0) + *part;
  }
  return sum;
}

// Paths with + between them. One may leave out where the report keeps its usual figures.
std::optional<double> figure_of(const Json& report, std::string_view measure) {
  double sum = 0;
  for (const std::string_view term : split(measure, '+')) {
    std::optional<double> figure;
    for (const char* start : {"total.", "", "ops.*.kernel.", "rows.0."}) {
      const std::string path = start + std::string(trim(term));
      if (!figure) figure = figure_at(report, split(path, '.'));
    }
    if (!figure) return {};
    sum += *figure;
  }
  return sum;
}

std::string figure_text(double figure) {
  return figure >= 1000 && figure < 1e15 ? grouped(static_cast<std::int64_t>(std::llround(figure)))
                                         : fmt::format("{:.4g}", figure);
}

// From 0 to 1.
double share_won(const Goal& goal, double figure, double unit) {
  const double target = goal.target * unit;
  if (goal.is_floor ? figure >= target : figure <= target) return 1;
  if (!goal.none_at || unit == 0) return 0;
  return std::max(0.0, (figure - *goal.none_at * unit) / (target - *goal.none_at * unit));
}

// What the report says limits the run.
std::string diagnosis_in(const Json& report) {
  for (const char* place : {"/ops/0/kernel/verdict", "/total/bottleneck"}) {
    const Json::json_pointer pointer(place);
    if (report.contains(pointer)) return report[pointer].get<std::string>();
  }
  return {};
}

}  // namespace

void check_goals(const Part& part, const std::string& reference_report) {
  const Json reference = Json::parse(reference_report);
  for (const Goal& goal : part.goals) {
    if (!figure_of(reference, goal.measure))
      fail_at(goal.line, "the report has no figure {}; --format json shows those that it has",
              quote(goal.measure));
  }
}

Mark mark(const Part& part, const std::string& report, const std::string& reference_report) {
  const Json own = Json::parse(report);
  const Json reference = Json::parse(reference_report);
  Mark result{part.name, part.points, part.most_points(), {}};
  Names lines = {part.points > 0 ? fmt::format("It is right: {0:g} of {0:g}.", part.points)
                                 : "It runs."};
  bool is_void = false;
  for (const Goal& goal : part.goals) {
    const double unit = goal.is_relative ? figure_of(reference, goal.measure).value_or(0) : 1;
    const std::optional<double> figure = figure_of(own, goal.measure);
    const double share = figure ? share_won(goal, *figure, unit) : 0;
    const double won = share == 1 ? goal.points : std::floor(goal.points * share * 100) / 100;
    result.points += won;
    std::string line = fmt::format(
        "{} is {}, and {} at {} {}", goal.measure, figure ? figure_text(*figure) : "missing",
        goal.is_required ? "must be" : "the goal is", goal.is_floor ? "least" : "most",
        figure_text(goal.target * unit));
    line += goal.points > 0 ? fmt::format(": {:g} of {:g}.", won, goal.points) : ".";
    if (share < 1 && goal.is_required) line += " So this part gets no points.";
    if (share < 1 && !goal.hint.empty()) line += " " + goal.hint;
    is_void |= share < 1 && goal.is_required;
    lines.push_back(line);
  }
  if (is_void) result.points = 0;
  if (const std::string diagnosis = diagnosis_in(own);
      result.points < result.most && !diagnosis.empty())
    lines.push_back("What limits it: " + diagnosis);
  result.feedback = join(lines, "\n");
  return result;
}

}  // namespace archsim::grading
