#pragma once

#include <functional>
#include <memory>

#include "frontends/grading/assignment.hpp"
#include "frontends/readers/trace_reader.hpp"

namespace archsim::grading {

// Runs an archsim command line and returns its stdout, or throws its error.
using RunCommand = std::function<std::string(const Names& words)>;

// One part, as one student gets it.
struct Task {
  [[nodiscard]] Machine machine() const;
  // The problem's trace, cut down to the part's op.
  [[nodiscard]] Trace problem(const Machine& machine,
                              std::optional<cuda::File> handed_in = {}) const;
  // A trace that was handed in.
  [[nodiscard]] Trace sealed(const SourceText& source, const Machine& machine) const;
  [[nodiscard]] SimulationOptions options(Engine usual) const;

  const Assignment& assignment;
  const Part& part;
  Names variables;  // NAME=VALUE
  RunCommand run_command;
};

// Knows one kind of submission. Each function returns a report in JSON.
class Judge {
 public:
  explicit Judge(Task task) : task_(std::move(task)) {}
  Judge(const Judge&) = delete;
  Judge& operator=(const Judge&) = delete;
  virtual ~Judge() = default;

  // Runs the reference, or archsim's own answer if that is null. It comes first, and what it throws
  // is the instructor's to mend.
  virtual std::string run_reference(const SourceText* reference) = 0;
  // Throws InputError with the reason if the submission is wrong. It may run in another process.
  [[nodiscard]] virtual std::string run(const SourceText& submission) const = 0;

 protected:
  [[nodiscard]] const Task& task() const { return task_; }

 private:
  Task task_;
};

std::unique_ptr<Judge> make_kernel_judge(Task task);
std::unique_ptr<Judge> make_program_judge(Task task);
std::unique_ptr<Judge> make_mapping_judge(Task task);
std::unique_ptr<Judge> make_machine_judge(Task task);
std::unique_ptr<Judge> make_verilog_judge(Task task);

std::string report_of(const Simulation& simulation);

}  // namespace archsim::grading
