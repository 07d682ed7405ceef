#include "frontends/cuda/process.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "archsim/support/error.hpp"

namespace archsim::cuda {

bool Process::can_run_alongside() { return true; }

Process::Process(const Names& command, const Setup& setup) {
  Names words = command;
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  id_ = fork();
  if (id_ < 0) fail("cannot start {}", quote(command.front()));
  if (id_ > 0) return;
  if (!setup.log.empty()) {
    const int nothing = open("/dev/null", O_RDONLY);
    const int log = open(setup.log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (nothing < 0 || log < 0) _exit(1);
    dup2(nothing, STDIN_FILENO);
    dup2(log, STDOUT_FILENO);
    dup2(STDOUT_FILENO, STDERR_FILENO);
  }
  for (const auto& [own, ours] : setup.descriptors) dup2(ours, own);
  if (setup.cpu_seconds > 0) {
    const rlimit time{static_cast<rlim_t>(setup.cpu_seconds),
                      static_cast<rlim_t>(setup.cpu_seconds)};
    const rlimit memory{setup.memory_bytes, setup.memory_bytes};
    setrlimit(RLIMIT_CPU, &time);
    setrlimit(RLIMIT_DATA, &memory);
    alarm(3 * setup.cpu_seconds);  // in case it waits for ever
  }
  execvp(arguments[0], arguments.data());
  _exit(kNotFound);
}

Process::~Process() {
  if (id_ <= 0) return;
  kill(id_, SIGKILL);
  wait();
}

int Process::wait() {
  int status = 0;
  while (waitpid(id_, &status, 0) < 0 && errno == EINTR) {
  }
  id_ = 0;
  return WIFSIGNALED(status) ? kKilled + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace archsim::cuda
