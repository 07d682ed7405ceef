#pragma once

#include <ostream>

#include "rtl_models/probes.hpp"

namespace archsim {

// One cycle of a small array, as text. Throws if the array is too large to read.
class ArrayView {
 public:
  explicit ArrayView(std::ostream& out) : out_(&out) {}
  void operator()(const rtl::ArrayCycle& cycle);

 private:
  std::ostream* out_;
  Time shadows_until_ = -1;  // the shadow registers are shown while a tile moves into them
};

// Writes an array's ports for $readmemh, a line for each cycle. docs/rtl.md has the format.
class StimulusWriter {
 public:
  StimulusWriter(std::ostream& stimulus, std::ostream& expected, std::ostream& parameters)
      : stimulus_(stimulus), expected_(expected), parameters_(parameters) {}

  void write(const rtl::ArrayCycle& cycle);
  void finish();

 private:
  std::ostream& stimulus_;
  std::ostream& expected_;
  std::ostream& parameters_;
  Time cycles_ = 0;
};

}  // namespace archsim
