#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "archsim/studies/server.hpp"

namespace archsim::test {
namespace {

// Erlang's distribution of the wait in an M/D/1 queue whose service takes 1.
double chance_of_waiting_at_most(double wait, double load) {
  double sum = 0;
  double factorial = 1;
  for (int k = 0; k <= wait; factorial *= ++k) {
    sum += std::pow(load * (k - wait), k) / factorial * std::exp(-load * (k - wait));
  }
  return (1 - load) * sum;
}

double latency_in_theory(double quantile, double load) {
  double wait = 0;
  while (chance_of_waiting_at_most(wait, load) < quantile) wait += 0.002;
  return wait + 1;
}

TEST(Serving, APipelineTakesABatchBeforeTheLastHasEnded) {
  const std::vector<double> latency = {4};
  const std::vector<double> interval = {1};
  const Server server{.batch_seconds = latency, .batch_intervals = interval};
  const Arrivals arrivals = recorded_arrivals({0, 2, 4, 6});
  EXPECT_EQ(serve(server, arrivals, 0.5).p99_seconds, 4);
  EXPECT_FALSE(serve(server, arrivals, 0.5).overloaded);
  EXPECT_EQ(serve(server, arrivals, 2).p99_seconds, 3 + 4 - 1.5);
}

TEST(Serving, MatchesMD1WithinThreePercent) {
  const std::vector<double> service = {1};
  const Arrivals arrivals = poisson_arrivals(1'000'000, 1);
  for (const double load : {0.3, 0.6, 0.8}) {
    const Served served = serve({service}, arrivals, load);
    EXPECT_NEAR((served.mean_seconds - 1) / (load / (2 * (1 - load))), 1, 0.03) << load;
    EXPECT_NEAR(served.p50_seconds / latency_in_theory(0.5, load), 1, 0.03) << load;
    EXPECT_NEAR(served.p99_seconds / latency_in_theory(0.99, load), 1, 0.03) << load;
    EXPECT_NEAR(served.busy / load, 1, 0.01);
    EXPECT_FALSE(served.overloaded);
  }
}

TEST(Serving, PoissonGapsAreTheLogarithmsOfTheSeedsNumbers) {
  for (const std::uint64_t seed : {0, 7}) {
    const Arrivals arrivals = poisson_arrivals(200, seed);
    std::mt19937_64 bits(seed);
    for (std::size_t next = 1; next < arrivals.seconds.size(); ++next) {
      EXPECT_NEAR(arrivals.seconds[next] - arrivals.seconds[next - 1],
                  -std::log((static_cast<double>(bits() >> 24U) + 0.5) * 0x1p-40), 1e-12);
    }
  }
}

TEST(Serving, ABatchStartsWhenFullOrWhenItsOldestHasWaited) {
  const std::vector<double> service = {10, 12, 14};
  const Arrivals arrivals = recorded_arrivals({100, 101, 102, 103, 110, 150});
  // Full at 2 and done at 16; the two that queued run from 16 to 28; the last waits from 50 to 55.
  const Served served = serve({service, 5}, arrivals, arrivals.rate);
  EXPECT_DOUBLE_EQ(served.mean_seconds, (16 + 15 + 14 + 25 + 18 + 15) / 6.0);
  EXPECT_EQ(served.p50_seconds, 15);
  EXPECT_EQ(served.p99_seconds, 25);
  EXPECT_EQ(served.mean_batch, 2);
  EXPECT_DOUBLE_EQ(served.requests_per_s, 6 / 65.0);
  EXPECT_DOUBLE_EQ(served.busy, 36 / 65.0);
}

TEST(Serving, OverloadAnswersAtTheCapacity) {
  const std::vector<double> service = {1, 1.5, 2, 2};
  const Served served = serve({service}, poisson_arrivals(10'000, 1), 4);
  EXPECT_TRUE(served.overloaded);
  EXPECT_NEAR(served.requests_per_s, 2, 0.01);
}

TEST(Serving, IsNotOverloadedWhileSmallerBatchesKeepUp) {
  std::vector<double> service(64, 1);
  service.back() = 64;
  const Arrivals arrivals = poisson_arrivals(10'000, 1);
  EXPECT_FALSE(serve({service}, arrivals, 10).overloaded);
  EXPECT_TRUE(serve({service}, arrivals, 60).overloaded);
  EXPECT_GT(serve_within({service}, arrivals, 3).value_or(Served{}).rate, 30);
}

TEST(Serving, TheHighestRateMeetsTheLimitAndAHigherOneDoesNot) {
  const std::vector<double> service = {1, 1.5, 2, 2};
  const Arrivals arrivals = poisson_arrivals(10'000, 1);
  const Served best = serve_within({service}, arrivals, 6).value_or(Served{});
  ASSERT_GT(best.rate, 0);
  EXPECT_LE(best.p99_seconds, 6);
  EXPECT_GT(serve({service}, arrivals, best.rate * 1.1).p99_seconds, 6);
  EXPECT_FALSE(serve_within({service}, arrivals, 0.9).has_value());

  // A recording is no sample, and needs no margin.
  Arrivals recorded = arrivals;
  recorded.seed.reset();
  const double exact = serve_within({service}, recorded, 6).value_or(Served{}).rate;
  EXPECT_GT(exact, best.rate);
  EXPECT_GT(serve({service}, recorded, exact * 1.01).p99_seconds, 6);
}

TEST(Serving, TheHighestRateHoldsOnALongerRun) {
  const std::vector<double> service = {1, 1.5, 2, 2};
  const Arrivals longer = poisson_arrivals(400'000, 99);
  for (const double limit : {5, 10, 40, 400}) {
    for (const int seed : {1, 2, 3}) {
      const Served best =
          serve_within({service}, poisson_arrivals(20'000, seed), limit).value_or(Served{});
      EXPECT_LE(serve({service}, longer, best.rate).p99_seconds, limit) << seed;
    }
  }
}

TEST(Serving, FindsAHighRateWhereLowOnesWaitTooLong) {
  const std::vector<double> service(32, 1);
  const Server server{service, 100};
  const Arrivals arrivals = poisson_arrivals(10'000, 1);
  EXPECT_GT(serve(server, arrivals, 8).p99_seconds, 4);
  EXPECT_GT(serve_within(server, arrivals, 4).value_or(Served{}).rate, 24);
}

TEST(Serving, ReplicasShareOneQueue) {
  const std::vector<double> seconds = {10};
  const Server two{seconds, 0, 2};
  // The third request waits for the first to end.
  const Served served = serve(two, {{0, 1, 2}, 1}, 1);
  EXPECT_DOUBLE_EQ(served.mean_seconds, (10 + 10 + 18) / 3.0);
  EXPECT_DOUBLE_EQ(served.busy, 30.0 / 40);
  EXPECT_FALSE(serve(two, {{0, 1, 2}, 1}, 0.19).overloaded);
  EXPECT_TRUE(serve(two, {{0, 1, 2}, 1}, 0.21).overloaded);
}

}  // namespace
}  // namespace archsim::test
