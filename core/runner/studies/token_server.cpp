#include "archsim/studies/token_server.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <queue>

#include "core/runner/studies/percentile.hpp"

namespace archsim {
namespace {

Latencies summary_of(std::vector<double> seconds) {
  if (seconds.empty()) return {};
  const double sum = std::accumulate(seconds.begin(), seconds.end(), 0.0);
  return {sum / real(std::ssize(seconds)), percentile_of(seconds, 50), percentile_of(seconds, 99)};
}

class Batcher {
 public:
  Batcher(const TokenServer& server, const Requests& requests, double rate)
      : server_(server),
        requests_(requests),
        rate_(rate),
        batches_(server.replicas * server.stages),
        pipeline_free_at_(server.replicas) {}

  TokensServed play() {
    using Turn = std::pair<double, std::size_t>;  // when a batch next tries a step
    std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
    for (std::size_t batch = 0; batch < batches_.size(); ++batch) turns.emplace(0, batch);
    while (!turns.empty()) {
      const auto [now, number] = turns.top();
      turns.pop();
      Batch& batch = batches_[number];
      double& free_at = pipeline_free_at_[number % pipeline_free_at_.size()];
      const bool is_idle = batch.sequences.empty();
      if (is_idle && next_ == requests_.size()) continue;
      const double start = std::max(free_at, is_idle ? arrival(next_) : now);
      if (start > now) {
        turns.emplace(start, number);
        continue;
      }
      const StepTime time = step(batch, now);
      free_at = now + time.interval;
      turns.emplace(now + time.seconds, number);
    }
    return totals();
  }

 private:
  struct Sequence {
    std::size_t request;
    double cache_bytes;
    std::int64_t positions = 0;  // that are in the cache
    double first_token_at = 0;
    double last_token_at = 0;
    double longest_gap = 0;
  };
  struct Batch {
    std::vector<Sequence> sequences;  // oldest first, so only the last can be within its prompt
    double cache_bytes = 0;
  };

  [[nodiscard]] double arrival(std::size_t request) const {
    return requests_.arrivals.seconds[request] * (requests_.arrivals.rate / rate_);
  }

  StepTime step(Batch& batch, double now) {
    work_.contexts.clear();
    work_.chunks.clear();
    spare_tokens_ = server_.step_tokens;
    for (Sequence& sequence : batch.sequences) advance(sequence);
    const std::optional<StepLimit> limit = admit(batch, now);
    const StepTime time = server_.time_of(work_);
    if (limit) seconds_limited_[static_cast<int>(*limit)] += time.seconds;
    step_seconds_ += time.seconds;
    busy_seconds_ += time.interval;
    sequence_seconds_ += time.seconds * real(std::ssize(batch.sequences));
    most_cache_bytes_ = std::max(most_cache_bytes_, batch.cache_bytes);
    end_ = std::max(end_, now + time.seconds);

    for (Sequence& sequence : batch.sequences) {
      give_token(sequence, now + time.seconds);
      if (is_done(sequence)) batch.cache_bytes -= sequence.cache_bytes;
    }
    std::erase_if(batch.sequences, [&](const Sequence& sequence) { return is_done(sequence); });
    return time;
  }

  void advance(Sequence& sequence) {
    const std::int64_t unread = requests_.prompts[sequence.request] - sequence.positions;
    const std::int64_t tokens = unread > 0 ? std::min(unread, spare_tokens_) : 1;
    if (unread > 0) {
      work_.chunks.push_back({tokens, sequence.positions});
    } else {
      work_.contexts.push_back(sequence.positions + 1);
    }
    sequence.positions += tokens;
    spare_tokens_ -= tokens;
  }

  // An empty batch takes even a request that is too long for the cache.
  std::optional<StepLimit> admit(Batch& batch, double now) {
    for (; next_ < requests_.size() && arrival(next_) <= now; ++next_) {
      const double bytes = server_.cache_bytes(requests_.positions(next_));
      if (!batch.sequences.empty() && batch.cache_bytes + bytes > server_.cache_room)
        return StepLimit::kCache;
      if (std::ssize(batch.sequences) == server_.max_batch) return StepLimit::kMaxBatch;
      if (spare_tokens_ == 0) return StepLimit::kStepTokens;
      batch.cache_bytes += bytes;
      advance(batch.sequences.emplace_back(Sequence{next_, bytes}));
    }
    return {};
  }

  [[nodiscard]] bool is_done(const Sequence& sequence) const {
    return sequence.positions == requests_.positions(sequence.request);
  }

  void give_token(Sequence& sequence, double now) {
    const std::int64_t later_tokens = sequence.positions - requests_.prompts[sequence.request];
    if (later_tokens < 0) return;
    if (later_tokens == 0) sequence.first_token_at = sequence.last_token_at = now;
    sequence.longest_gap = std::max(sequence.longest_gap, now - sequence.last_token_at);
    sequence.last_token_at = now;
    ++tokens_;
    if (!is_done(sequence)) return;
    ttfts_.push_back(sequence.first_token_at - arrival(sequence.request));
    wholes_.push_back(now - arrival(sequence.request));
    if (later_tokens == 0) return;
    tpots_.push_back((now - sequence.first_token_at) / real(later_tokens));
    gaps_.push_back(sequence.longest_gap);
  }

  [[nodiscard]] TokensServed totals() const {
    const auto longest = std::ranges::max_element(seconds_limited_);
    return {.rate = rate_,
            .requests_per_s = real(std::ssize(wholes_)) / end_,
            .tokens_per_s = real(tokens_) / end_,
            .ttft = summary_of(ttfts_),
            .whole = summary_of(wholes_),
            .tpot = summary_of(tpots_),
            .longest_gap = summary_of(gaps_),
            .mean_batch = sequence_seconds_ / step_seconds_,
            .cache_used = most_cache_bytes_ > 0 ? most_cache_bytes_ / server_.cache_room : 0,
            .busy = busy_seconds_ / end_ / real(server_.replicas),
            .limit = static_cast<StepLimit>(longest - seconds_limited_.begin())};
  }

  const TokenServer& server_;
  const Requests& requests_;
  double rate_;
  std::vector<Batch> batches_;
  std::vector<double> pipeline_free_at_;  // by replica
  std::size_t next_ = 0;                  // the first request that is in no batch
  StepWork work_;
  std::int64_t spare_tokens_ = 0;  // of the step that is being filled

  std::vector<double> ttfts_;
  std::vector<double> wholes_;
  std::vector<double> tpots_;
  std::vector<double> gaps_;
  std::int64_t tokens_ = 0;
  double end_ = 0;
  double step_seconds_ = 0;
  double busy_seconds_ = 0;
  double sequence_seconds_ = 0;
  double most_cache_bytes_ = 0;
  std::array<double, 3> seconds_limited_{};  // by StepLimit
};

}  // namespace

TokensServed serve(const TokenServer& server, const Requests& requests, double rate) {
  return Batcher(server, requests, rate).play();
}

TokensServed saturate(const TokenServer& server, const Requests& requests) {
  // With this many batches of them, those at the end that are not full weigh little.
  constexpr std::int64_t kBatches = 64;
  constexpr std::int64_t kEnough = 100'000;
  const std::int64_t at_once =
      std::min(std::min(server.max_batch, server.step_tokens) * server.stages, kEnough / kBatches);
  Requests many{{{}, 1}, {}, {}};
  while (std::ssize(many.prompts) < kBatches * at_once) {
    std::ranges::copy(requests.prompts, std::back_inserter(many.prompts));
    std::ranges::copy(requests.new_tokens, std::back_inserter(many.new_tokens));
  }
  many.arrivals.seconds.resize(many.size());
  // The first are partly done, as in a stream. Like requests would otherwise keep in step for ever.
  for (std::int64_t request = 0; request < at_once; ++request)
    many.new_tokens[request] = ceil_div(many.new_tokens[request] * (request + 1), at_once);
  TokenServer replica = server;
  replica.replicas = 1;
  TokensServed served = serve(replica, many, std::numeric_limits<double>::infinity());
  served.requests_per_s *= real(server.replicas);
  served.tokens_per_s = served.requests_per_s *
                        std::reduce(requests.new_tokens.begin(), requests.new_tokens.end(), 0.0) /
                        real(std::ssize(requests.new_tokens));
  return served;
}

}  // namespace archsim
