#include "frontends/cli/drafts.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <csignal>
#include <mutex>
#include <random>

namespace archsim {
namespace {

// A signal handler may neither lock nor allocate, so the names are kept in fixed storage.
struct Slot {
  std::atomic<bool> in_use;
  std::array<char, PATH_MAX> path;
};

// More than any command has open at once.
std::array<Slot, 32> slots;
std::mutex slots_mutex;

extern "C" void archsim_remove_drafts(int signal) {
  for (const Slot& slot : slots) {
    if (slot.in_use) unlink(slot.path.data());
  }
  // The shell must still see what ended the program.
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

// A signal that is ignored, as under nohup, or that a host program handles, is left so.
void catch_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXCPU, SIGXFSZ}) {
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = archsim_remove_drafts;
    sigaction(signal, &action, nullptr);
  }
}

}  // namespace

std::filesystem::path reserve_draft(const std::filesystem::path& folder) {
  // A process's number can repeat: among containers, and always in WebAssembly.
  static const unsigned process = std::random_device()();
  static int drafts = 0;
  const std::scoped_lock lock(slots_mutex);
  if (drafts == 0) catch_signals();
  std::filesystem::path draft = folder / fmt::format(".archsim-{:08x}-{}.tmp", process, ++drafts);
  const auto slot = std::ranges::find_if(slots, [](const Slot& each) { return !each.in_use; });
  if (slot != slots.end() && draft.native().size() < slot->path.size()) {
    slot->path[draft.native().copy(slot->path.data(), slot->path.size())] = '\0';
    slot->in_use = true;
  }
  return draft;
}

void release_draft(const std::filesystem::path& draft) {
  const std::scoped_lock lock(slots_mutex);
  for (Slot& slot : slots) {
    if (slot.in_use && draft.native() == slot.path.data()) slot.in_use = false;
  }
}

}  // namespace archsim
