#include "frontends/grading/confinement.hpp"

#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <fstream>

#include "archsim/support/error.hpp"
#include "frontends/cuda/scratch_folder.hpp"
#include "frontends/readers/source_text.hpp"

namespace archsim::grading {
namespace {

enum ChildStatus : int { kAnswered = 0, kRefused = 3, kOutOfMemory = 4, kCrashed = 5 };

// Its temporary files are in the parent's folder, which is removed even if this is killed.
[[noreturn]] void be_child(const std::function<std::string()>& work, const Limits& limits,
                           const cuda::ScratchFolder& folder) {
  setpgid(0, 0);
  alarm(limits.seconds + 5);                     // in case the parent is gone
  setenv("TMPDIR", folder.path("").c_str(), 1);  // NOLINT(concurrency-mt-unsafe): it has one thread
  const rlim_t bytes = static_cast<rlim_t>(limits.memory_mib) << 20U;
  const rlimit memory{bytes, bytes};
  setrlimit(RLIMIT_DATA, &memory);
  const auto leave = [&](ChildStatus status, const std::string& text) {
    const bool is_written =
        !!(std::ofstream(folder.path("answer"), std::ios::binary) << text << std::flush);
    _exit(is_written ? status : kCrashed);
  };
  try {
    leave(kAnswered, work());
  } catch (const InputError& error) {
    leave(kRefused, reason_of(error));
  } catch (const std::bad_alloc&) {
    _exit(kOutOfMemory);
  } catch (...) {
    _exit(kCrashed);
  }
  _exit(kCrashed);
}

// Returns false if the time is up. The child is left to be reaped.
bool ends_in_time(pid_t child, std::int64_t seconds) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
  for (siginfo_t ended{}; std::chrono::steady_clock::now() < end; poll(nullptr, 0, 5)) {
    if (waitid(P_PID, child, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid != 0)
      return true;
  }
  return false;
}

}  // namespace

Answer run_confined(const std::function<std::string()>& work, const Limits& limits) {
  constexpr std::int64_t kMaxAnswerBytes = 1 << 28;
  const cuda::ScratchFolder folder;
  const pid_t child = fork();
  if (child < 0) throw std::bad_alloc();
  if (child == 0) be_child(work, limits, folder);
  setpgid(child, child);
  const bool is_in_time = ends_in_time(child, limits.seconds);
  kill(-child, SIGKILL);  // with any compiler that it has started
  int status = 0;
  waitpid(child, &status, 0);
  if (!is_in_time) return {false, fmt::format("it ran past the limit of {} s", limits.seconds)};
  const int code = WIFEXITED(status) ? WEXITSTATUS(status) : kCrashed;
  if (code == kOutOfMemory)
    return {false,
            fmt::format("it needs more than the limit of {} MiB of memory", limits.memory_mib)};
  if (code != kAnswered && code != kRefused) return {false, "the simulator crashed on it"};
  return {code == kAnswered, read_bytes(folder.path("answer"), kMaxAnswerBytes)};
}

}  // namespace archsim::grading
