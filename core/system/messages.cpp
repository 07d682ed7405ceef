#include "core/system/messages.hpp"

#include <algorithm>

#include "archsim/support/math.hpp"

namespace archsim {
namespace {

class Delivery {
 public:
  Delivery(const Traversal& traversal, const Framing& framing, double deadline_ns)
      : traversal_(traversal),
        framing_(framing),
        deadline_ns_(deadline_ns),
        free_at_(traversal.wires.size()),
        arrivals_(framing.slices, std::vector<double>(traversal.routes.size())) {}

  // A pipeline: in each step, every slice under way makes its next run of hops.
  double finish() && {
    std::int64_t runs = 0;
    for (const Route& route : traversal_.routes)
      runs = std::max<std::int64_t>(runs, std::ssize(route));
    for (std::int64_t step = 0; step < runs + framing_.slices - 1; ++step) {
      const std::int64_t first = std::max<std::int64_t>(0, step - framing_.slices + 1);
      for (std::int64_t run = first; run <= std::min(step, runs - 1); ++run)
        advance(run, arrivals_[step - run]);
    }
    return last_arrival_;
  }

 private:
  // The routes take turns, a hop each.
  void advance(std::int64_t run, std::vector<double>& arrivals) {
    bool moved = true;
    for (std::int64_t hop = 0; moved && last_arrival_ <= deadline_ns_; ++hop) {
      moved = false;
      for (std::size_t number = 0; number < arrivals.size(); ++number) {
        const Route& route = traversal_.routes[number];
        if (run >= std::ssize(route) || hop >= route[run].count) continue;
        const Hops& hops = route[run];
        arrivals[number] = send(hops.wire + (hops.start + hop) % hops.span,
                                hops.bytes / real(framing_.slices), arrivals[number]);
        last_arrival_ = std::max(last_arrival_, arrivals[number]);
        moved = true;
      }
    }
  }

  // Returns when the message arrives.
  double send(std::int64_t number, double bytes, double ready) {
    const Wire& wire = traversal_.wires[number];
    const double held = std::max(bytes, std::min(bytes, framing_.stripe_bytes) * real(wire.ports));
    double& free_at = free_at_[number];
    free_at = std::max(free_at, ready) + held / (wire.bytes_per_ns * framing_.payload);
    return free_at + wire.latency_ns * framing_.latencies;
  }

  const Traversal& traversal_;
  Framing framing_;
  double deadline_ns_;
  std::vector<double> free_at_;                // by wire
  std::vector<std::vector<double>> arrivals_;  // of its latest hop, by slice and route
  double last_arrival_ = 0;
};

}  // namespace

double Traversal::hops() const {
  double total = 0;
  for (const Route& route : routes) {
    for (const Hops& run : route) total += real(run.count);
  }
  return total;
}

double deliver(const Traversal& traversal, const Framing& framing, double deadline_ns) {
  return Delivery(traversal, framing, deadline_ns).finish();
}

}  // namespace archsim
