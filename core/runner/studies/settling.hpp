#pragma once

#include <algorithm>
#include <cmath>

#include "archsim/studies/arrivals.hpp"

namespace archsim {

// The highest load, as a part of the capacity, that a sample of random arrivals can vouch for. A
// queue takes about 1 / (1 - load)^2 requests to forget that it started empty, and the sample must
// be many times that. Recorded arrivals are no sample: they are all that there is.
inline double highest_settled_load(const Arrivals& arrivals) {
  constexpr double kTimesSettled = 64;
  const auto requests = static_cast<double>(arrivals.seconds.size());
  return arrivals.seed ? std::max(0.5, 1 - std::sqrt(kTimesSettled / requests)) : 1;
}

}  // namespace archsim
