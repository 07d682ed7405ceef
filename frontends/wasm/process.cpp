#include "frontends/cuda/process.hpp"

#include <emscripten.h>

// The host's JavaScript runs the command, whose words are parted by zeros. A browser has no way to.
// clang-format off
EM_JS(int, archsim_run_process, (const char* words, int bytes, const char* log, int seconds), {
  const command = new TextDecoder().decode(HEAPU8.slice(words >>> 0, (words >>> 0) + bytes)).split("\0");
  return Module["runProcess"](command, UTF8ToString(log), seconds);
});
// clang-format on

namespace archsim::cuda {

bool Process::can_run_alongside() { return false; }

// `id_` holds the exit status.
Process::Process(const Names& command, const Setup& setup) {
  const std::string words = join(command, std::string_view("\0", 1));
  id_ = archsim_run_process(words.data(), static_cast<int>(words.size()), setup.log.c_str(),
                            setup.cpu_seconds);
}

Process::~Process() = default;

int Process::wait() { return id_; }

}  // namespace archsim::cuda
