#pragma once

#include <chrono>
#include <functional>
#include <mutex>

#include "archsim/studies/study.hpp"
#include "frontends/cli/command.hpp"

namespace archsim {

// While it exists, keeps a line on stderr up to date, if that is a terminal. A short run shows
// nothing. The threads that do the work paint it, as WebAssembly has no other.
class ProgressLine {
 public:
  using Clock = std::chrono::steady_clock;

  explicit ProgressLine(const Console& console,
                        Clock::duration interval = std::chrono::milliseconds(500));
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  // Shows a run's ops and cycles, which must outlast this.
  void follow(Progress& progress);
  // For a study to call, while this exists. `earlier` points were done before this run.
  [[nodiscard]] OnProgress on_points(std::size_t earlier = 0);

  // Runs `print` with the line out of its way. Calls from several threads take turns.
  void above(const std::function<void()>& print);

 private:
  void paint(const std::function<std::string()>& describe);

  Console console_;
  Clock::duration interval_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point painted_ = start_;
  std::vector<WatchedCount*> followed_;
  std::mutex mutex_;
  std::string shown_;
};

}  // namespace archsim
