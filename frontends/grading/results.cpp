#include <fmt/format.h>

#include "frontends/grading/grader.hpp"
#include "frontends/reports/json_writer.hpp"

namespace archsim::grading {
namespace {

std::string points_text(double points) { return fmt::format("{:.10g}", points); }

double total_of(const Grade& grade, double Mark::* field) {
  double sum = 0;
  for (const Mark& each : grade.marks) sum += each.*field;
  return sum;
}

}  // namespace

// Gradescope would otherwise take the feedback, which quotes the student, for HTML.
void write_gradescope(std::ostream& out, const Grade& grade) {
  JsonWriter json(out);
  json.open_object();
  json.raw("score", points_text(total_of(grade, &Mark::points)));
  json.text("output", grade.heading);
  json.text("output_format", "text");
  json.text("test_output_format", "text");
  json.text("test_name_format", "text");
  json.text("visibility", "visible");
  json.text("stdout_visibility", "hidden");
  json.open_array("tests");
  for (const Mark& each : grade.marks) {
    json.open_object();
    json.text("name", each.name);
    json.raw("score", points_text(each.points));
    json.raw("max_score", points_text(each.most));
    json.text("status", each.points == each.most ? "passed" : "failed");
    json.text("output", each.feedback);
    json.close();
  }
  json.close();
  json.close();
}

void write_text(std::ostream& out, const Grade& grade) {
  out << printable(grade.heading) << '\n';
  for (const Mark& each : grade.marks) {
    out << fmt::format("\n{}: {} of {}\n", printable(each.name), points_text(each.points),
                       points_text(each.most));
    for (const std::string_view line : split(each.feedback, '\n'))
      out << "  " << printable(line) << '\n';
  }
  out << fmt::format("\ntotal: {} of {}\n", points_text(total_of(grade, &Mark::points)),
                     points_text(total_of(grade, &Mark::most)));
}

}  // namespace archsim::grading
