#include <sstream>

#include "archsim/support/error.hpp"
#include "frontends/cli/commands.hpp"
#include "frontends/cli/format.hpp"
#include "frontends/cli/output.hpp"
#include "frontends/grading/grader.hpp"

namespace archsim {
namespace {

std::string output_of(const Names& words) {
  std::ostringstream out;
  std::ostringstream err;
  if (run_command_line(words, {out, err}) != 0) throw InputError(std::string(trim(err.view())));
  return std::move(out).str();
}

class GradeCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.push_back({"assignment", &assignment_, "ASSIGNMENT.toml", "The instructor's file"});
    options.push_back(
        {"submission", &submission_, "SUBMISSION", "The student's file, or a folder that has it"});
    options.push_back(
        {"--student", &student_, "ID", "Whose it is, where problems vary by student"});
    options.push_back({"-o,--output", &output_, "FILE", "Write Gradescope's results.json here"});
    options.push_back({"--format", &format_.text, "text|json", "Of stdout (default: text)"});
  }

  [[nodiscard]] int run(const Console& console) const override {
    if (submission_.empty()) fail("give two files, as in: archsim grade assignment.toml answer.cu");
    const bool prints_json =
        output_ == "-" || (!format_.text.empty() && format_.chosen("") == Format::kJson);
    Output output(console.out, output_);
    const grading::Grade grade =
        grading::grade(grading::read_assignment(assignment_), submission_, student_, output_of);
    if (prints_json || !output_.empty()) write_gradescope(output.stream(), grade);
    output.commit();
    if (!prints_json) write_text(console.out, grade);
    return 0;
  }

 private:
  std::string assignment_;
  std::string submission_;
  std::string student_;
  std::string output_;
  FormatOption format_{.last = Format::kJson};
};

}  // namespace

std::unique_ptr<Command> make_grade_command() { return std::make_unique<GradeCommand>(); }

}  // namespace archsim
