#pragma once

#include <sys/types.h>

#include <map>

#include "archsim/support/text.hpp"

namespace archsim::cuda {

// Another program. Its arguments go to it as they are, through no shell. It is killed with this
// object.
class Process {
 public:
  struct Setup {
    std::string log = {};                 // a file for all that it prints
    std::map<int, int> descriptors = {};  // its own, and the one of ours that each is
    int cpu_seconds = 0;                  // 0 for no limit
    std::uint64_t memory_bytes = 0;
  };
  static constexpr int kNotFound = 127;
  static constexpr int kKilled = 128;  // plus the signal

  // Whether one can run while archsim does. In WebAssembly it has ended by the time it is made.
  static bool can_run_alongside();

  Process(const Names& command, const Setup& setup);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // Returns its exit status.
  int wait();

 private:
  pid_t id_ = 0;
};

}  // namespace archsim::cuda
