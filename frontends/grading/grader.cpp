#include "frontends/grading/grader.hpp"

#include <array>

#include "archsim/support/error.hpp"
#include "frontends/grading/confinement.hpp"
#include "frontends/readers/file_guard.hpp"

namespace archsim::grading {
namespace {

namespace fs = std::filesystem;

// An archive is often unpacked into a folder of its own. Links are not followed.
std::vector<fs::path> find_submissions(const fs::path& given, const std::string& name) {
  if (!fs::is_directory(given)) return {given};
  std::vector<fs::path> found;
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(given, fs::directory_options::skip_permission_denied)) {
    if (lowercase(entry.path().filename().string()) == lowercase(name))
      found.push_back(entry.path());
  }
  return found;
}

SourceText read_submission(const Assignment& assignment, const std::vector<fs::path>& found) {
  if (found.size() != 1)
    fail("it must have one file called {}, and it has {}", assignment.file, found.size());
  const fs::path& path = found.front();
  if (!fs::is_regular_file(fs::symlink_status(path)))
    fail("{} must be a plain file, and no link", assignment.file);
  const std::int64_t most = assignment.limits.file_kib * 1024;
  if (std::cmp_greater(fs::file_size(path), most))
    fail("{} is over the limit of {} KiB", assignment.file, assignment.limits.file_kib);
  return decode_text(assignment.file, read_bytes(path, most));
}

std::unique_ptr<Judge> judge_for(Task task) {
  constexpr std::array kMakers = {make_kernel_judge, make_program_judge, make_mapping_judge,
                                  make_machine_judge, make_verilog_judge};
  const HandIn kind = task.assignment.hand_in;
  return kMakers[static_cast<int>(kind)](std::move(task));
}

}  // namespace

Grade grade(const Assignment& assignment, const std::string& submission, std::string_view student,
            const RunCommand& run_command) {
  constexpr std::int64_t kMaxReferenceBytes = 1 << 24;
  if (std::error_code missing; !fs::exists(fs::symlink_status(submission, missing)))
    throw InputError("there is no such file or folder", {submission});
  const std::vector<fs::path> found = find_submissions(submission, assignment.file);
  for (const fs::path& path : found) FileGuard::will_read(path);
  const Names variables = assignment.variables_for(student);
  std::optional<SourceText> reference;
  if (!assignment.reference.empty())
    reference = read_text(assignment.path_of(assignment.reference), kMaxReferenceBytes);

  Grade result{assignment.title + (variables.empty() ? "" : ", with " + join(variables, " ")), {}};
  for (const Part& part : assignment.parts) {
    const std::unique_ptr<Judge> judge = judge_for({assignment, part, variables, run_command});
    const std::string reference_report = at_place({assignment.path, part.line}, [&] {
      std::string report = judge->run_reference(reference ? &*reference : nullptr);
      check_goals(part, report);
      return report;
    });
    const Answer answer = run_confined(
        [&] { return judge->run(read_submission(assignment, found)); }, assignment.limits);
    result.marks.push_back(
        answer.is_given ? mark(part, answer.text, reference_report)
                        : Mark{part.name, 0, part.most_points(), "No points: " + answer.text});
  }
  return result;
}

}  // namespace archsim::grading
