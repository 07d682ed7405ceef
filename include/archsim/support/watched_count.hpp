#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

namespace archsim {

// A count that any thread may add to while another watches it.
class WatchedCount {
 public:
  void operator+=(std::int64_t more) {
    count_.fetch_add(more, std::memory_order_relaxed);
    if (on_change_) on_change_();
  }
  // NOLINTNEXTLINE(google-explicit-constructor): it reads as a number, like an atomic
  operator std::int64_t() const { return load(); }
  [[nodiscard]] std::int64_t load() const { return count_.load(std::memory_order_relaxed); }

  // `on_change` is called by the thread that adds. Set it while nothing does.
  void watch(std::function<void()> on_change) { on_change_ = std::move(on_change); }

 private:
  std::atomic<std::int64_t> count_ = 0;
  std::function<void()> on_change_;
};

}  // namespace archsim
