#pragma once

#include <functional>

#include "archsim/support/error.hpp"
#include "frontends/grading/assignment.hpp"

namespace archsim::grading {

// What some work gave, or why it gave nothing.
struct Answer {
  bool is_given = false;
  std::string text;
};

// Runs `work` apart from this process, so that nothing it does can hold the grader up. It may fail,
// crash or pass a limit; this throws only if it cannot be started.
Answer run_confined(const std::function<std::string()>& work, const Limits& limits);

// An error's cause, after its place if it has one.
inline std::string reason_of(const InputError& error) {
  return error.place().file.empty() ? error.what() : error.describe();
}

}  // namespace archsim::grading
