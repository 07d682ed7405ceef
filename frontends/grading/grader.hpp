#pragma once

#include <ostream>

#include "frontends/grading/judge.hpp"
#include "frontends/grading/marking.hpp"

namespace archsim::grading {

struct Grade {
  std::string heading;  // the title, and the student's own values
  std::vector<Mark> marks;
};

// `submission` is the file, or a folder that has it. Whatever is wrong with it costs points; only a
// fault of the assignment throws InputError.
Grade grade(const Assignment& assignment, const std::string& submission, std::string_view student,
            const RunCommand& run_command);

// Gradescope's results.json.
void write_gradescope(std::ostream& out, const Grade& grade);
void write_text(std::ostream& out, const Grade& grade);

}  // namespace archsim::grading
