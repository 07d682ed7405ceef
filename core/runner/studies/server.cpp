#include "archsim/studies/server.hpp"

#include <algorithm>
#include <array>
#include <queue>

#include "archsim/support/math.hpp"
#include "core/runner/studies/percentile.hpp"
#include "core/runner/studies/settling.hpp"

namespace archsim {
namespace {

// Requests a second at the best batch size, which need not be the largest.
double capacity_of(const Server& server) {
  double best = 0;
  double size = 0;
  for (const double seconds : server.batch_intervals) best = std::max(best, ++size / seconds);
  return best * real(server.replicas);
}

// Plays the arrivals at `rate`, telling `answer` each latency in turn until it returns false.
struct Playback {
  std::int64_t batches = 0;
  double busy_seconds = 0;
  double end = 0;
  bool ends_behind = false;  // more were waiting than fit, the last time that could be so

  template <class Answer>
  Playback(const Server& server, const Arrivals& arrivals, double rate, Answer answer) {
    const double stretch = arrivals.rate / rate;
    const auto time_of = [&](std::size_t request) { return arrivals.seconds[request] * stretch; };
    const std::size_t count = arrivals.seconds.size();
    std::priority_queue free_at(std::greater<>{}, std::vector<double>(server.replicas));
    for (std::size_t first = 0; first < count;) {
      const std::size_t full = first + server.batch_seconds.size();
      double ready = time_of(first) + server.max_wait;
      if (full <= count) ready = std::min(ready, time_of(full - 1));
      const double start = std::max(free_at.top(), ready);
      if (full < count) ends_behind = time_of(full) <= start;
      std::size_t next = first + 1;
      while (next < std::min(full, count) && time_of(next) <= start) ++next;
      const double service = server.batch_seconds[next - first - 1];
      const double interval = server.batch_intervals[next - first - 1];
      ++batches;
      busy_seconds += interval;
      free_at.pop();
      free_at.push(start + interval);
      end = std::max(end, start + service);
      for (; first < next; ++first) {
        if (!answer(start - time_of(first) + service)) return;
      }
    }
  }
};

// A long queue is served in full batches, so it never drains if those are too slow.
bool is_overloaded(const Server& server, double rate, const Playback& playback) {
  const double in_full_batches =
      real(std::ssize(server.batch_seconds) * server.replicas) / server.batch_intervals.back();
  return rate >= capacity_of(server) || (rate >= in_full_batches && playback.ends_behind);
}

// Another sample would have other latencies. Late requests come in bursts, so how far it may differ
// is judged from whole stretches of this one.
constexpr std::size_t kStretches = 20;
double margin_of(const std::array<double, kStretches>& late) {
  constexpr double kStandardErrors = 4;
  double mean = 0;
  double squares = 0;
  for (const double each : late) mean += each / kStretches;
  for (const double each : late) squares += (each - mean) * (each - mean);
  return kStandardErrors * std::sqrt(squares * kStretches / (kStretches - 1));
}

bool meets(const Server& server, const Arrivals& arrivals, double rate, double max_p99) {
  const std::int64_t count = std::ssize(arrivals.seconds);
  std::int64_t may_be_late = count - rank_of(99, count);
  std::array<double, kStretches> late{};
  std::int64_t answered = 0;
  const Playback playback(server, arrivals, rate, [&](double latency) {
    if (latency > max_p99) {
      --may_be_late;
      ++late[answered * kStretches / count];
    }
    ++answered;
    return may_be_late >= 0;
  });
  return real(may_be_late) >= (arrivals.seed ? margin_of(late) : 0) &&
         !is_overloaded(server, rate, playback);
}

}  // namespace

Served serve(const Server& server, const Arrivals& arrivals, double rate) {
  std::vector<double> latencies;
  latencies.reserve(arrivals.seconds.size());
  double sum = 0;
  const Playback playback(server, arrivals, rate, [&](double latency) {
    sum += latencies.emplace_back(latency);
    return true;
  });
  const double count = real(std::ssize(latencies));
  return {.rate = rate,
          .requests_per_s = count / playback.end,
          .mean_batch = count / real(playback.batches),
          .busy = playback.busy_seconds / playback.end / real(server.replicas),
          .mean_seconds = sum / count,
          .p50_seconds = percentile_of(latencies, 50),
          .p99_seconds = percentile_of(latencies, 99),
          .overloaded = is_overloaded(server, rate, playback)};
}

// A slow stream can miss a limit that a faster one meets, as its batches wait longer to fill. So
// this walks down from the capacity, and bisects only the first step that it finds.
std::optional<Served> serve_within(const Server& server, const Arrivals& arrivals, double max_p99) {
  constexpr double kStep = 0.98;
  constexpr double kMinLoad = 1e-6;
  constexpr int kBisections = 10;
  const double capacity = capacity_of(server);
  double high = capacity * highest_settled_load(arrivals);
  double low = high * kStep;
  while (!meets(server, arrivals, low, max_p99)) {
    if (low < capacity * kMinLoad) return {};
    high = low;
    low *= low > capacity / 8 ? kStep : 0.75;
  }
  for (int round = 0; round < kBisections; ++round) {
    const double middle = (low + high) / 2;
    (meets(server, arrivals, middle, max_p99) ? low : high) = middle;
  }
  return serve(server, arrivals, low);
}

}  // namespace archsim
