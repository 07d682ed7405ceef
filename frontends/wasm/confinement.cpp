#include "frontends/grading/confinement.hpp"

#include <chrono>

namespace archsim::grading {

// WebAssembly has no second process, so the time is judged only once the work has ended. That
// suits a student's own check; a class is graded with the native program.
Answer run_confined(const std::function<std::string()>& work, const Limits& limits) {
  constexpr int kSlowdown = 3;  // against the native program
  const auto start = std::chrono::steady_clock::now();
  try {
    std::string text = work();
    if (std::chrono::steady_clock::now() - start <=
        std::chrono::seconds(kSlowdown * limits.seconds))
      return {true, std::move(text)};
    return {false, fmt::format("it ran past the limit of {} s", limits.seconds)};
  } catch (const InputError& error) {
    return {false, reason_of(error)};
  }
}

}  // namespace archsim::grading
