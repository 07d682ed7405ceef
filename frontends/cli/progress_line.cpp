#include "frontends/cli/progress_line.hpp"

#include <fmt/format.h>

#include "frontends/reports/quantities.hpp"

namespace archsim {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";

std::string ops_and_cycles(const Progress& progress) {
  constexpr std::int64_t kBarWidth = 16;
  const std::int64_t done = progress.ops_done;
  const std::int64_t total = progress.ops_total;
  const std::string bar(total == 0 ? 0 : kBarWidth * done / total, '#');
  return fmt::format("[{:<{}}] {} of {} distinct ops done, {} cycles clocked", bar, kBarWidth, done,
                     total, grouped(progress.cycles_clocked.load()));
}

}  // namespace

ProgressLine::ProgressLine(const Console& console, Clock::duration interval)
    : console_(console), interval_(interval) {}

ProgressLine::~ProgressLine() {
  for (WatchedCount* count : followed_) count->watch({});
  if (!shown_.empty()) console_.err << kEraseLine << std::flush;
}

void ProgressLine::follow(Progress& progress) {
  followed_ = {&progress.ops_done, &progress.cycles_clocked};
  for (WatchedCount* count : followed_) {
    count->watch([this, &progress] { paint([&] { return ops_and_cycles(progress); }); });
  }
}

OnProgress ProgressLine::on_points(std::size_t earlier) {
  return [this, earlier](std::size_t done, std::size_t total) {
    paint([&] {
      return fmt::format("{} of {} points done", grouped(static_cast<std::int64_t>(earlier + done)),
                         grouped(static_cast<std::int64_t>(earlier + total)));
    });
  };
}

void ProgressLine::above(const std::function<void()>& print) {
  const std::scoped_lock lock(mutex_);
  if (!shown_.empty()) console_.err << kEraseLine << std::flush;
  print();
  if (!shown_.empty()) console_.err << shown_ << std::flush;
}

void ProgressLine::paint(const std::function<std::string()>& describe) {
  if (!console_.err_is_terminal) return;
  const std::scoped_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  if (now - painted_ < interval_) return;
  painted_ = now;
  shown_ = fmt::format("{}, {} s", describe(),
                       std::chrono::duration_cast<std::chrono::seconds>(now - start_).count());
  console_.err << std::string(kEraseLine) + shown_ << std::flush;
}

}  // namespace archsim
