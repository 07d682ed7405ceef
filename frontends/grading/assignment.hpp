#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "archsim/runner/simulate.hpp"

// An instructor's file. docs/how-to/grade.md describes its keys.
namespace archsim::grading {

enum class HandIn : std::uint8_t { kKernel, kProgram, kMapping, kMachine, kVerilog };

// Points for a figure of the report.
struct Goal {
  std::string measure;
  double points = 0;
  double target = 0;
  bool is_floor = false;          // the figure must be at least the target, not at most
  std::optional<double> none_at;  // points fall from the target to nothing here
  bool is_relative = false;       // both are multiples of the reference's figure
  bool is_required = false;       // missing it costs all the part's points
  std::string hint;
  int line = 0;
};

// One run of a submission.
struct Part {
  [[nodiscard]] double most_points() const;

  std::string name;
  double points = 0;    // for being right
  std::string problem;  // a trace
  std::string op;       // the one of its ops that is run; empty for all
  Names command;        // for a machine, in place of those two
  Names settings;       // the assignment's, and then its own
  Names check;          // a kernel's arrays that must equal the reference's
  std::vector<Goal> goals;
  int line = 0;
};

struct Limits {
  std::int64_t seconds = 60;  // for each part
  std::int64_t memory_mib = 4096;
  std::int64_t file_kib = 64;
};

struct Assignment {
  // The values that a student gets, as NAME=VALUE. They follow from the title and the student
  // alone, so that they can be known where the seed is not.
  [[nodiscard]] Names variables_for(std::string_view student) const;
  // Of a file that the assignment names.
  [[nodiscard]] std::string path_of(const std::string& name) const;

  std::string path;
  std::string title;
  HandIn hand_in = HandIn::kKernel;
  std::string file;       // the submission's name
  std::string reference;  // a submission to compare with; empty for archsim's own answer
  std::string machine;
  std::optional<Engine> engine;
  std::uint32_t seed = 1;
  Limits limits;
  std::map<std::string, Names> variables;
  std::map<std::string, std::string> may_set;  // a key, and its values as --vary takes them
  std::vector<Part> parts;
};

// Throws InputError with the file and line.
Assignment read_assignment(const std::string& path);

}  // namespace archsim::grading
