#pragma once

#include "frontends/grading/assignment.hpp"

namespace archsim::grading {

struct Mark {
  std::string name;
  double points = 0;
  double most = 0;
  std::string feedback;
};

// Throws if the reference's report lacks a goal's measure.
void check_goals(const Part& part, const std::string& reference_report);

// The points of a submission that is right. Both reports are JSON.
Mark mark(const Part& part, const std::string& report, const std::string& reference_report);

}  // namespace archsim::grading
