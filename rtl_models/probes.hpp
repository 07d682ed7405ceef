#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "archsim/engine/clock.hpp"
#include "archsim/ops/dtype.hpp"
#include "archsim/support/watched_count.hpp"

// What can be watched while the rtl engine runs. Cycles count from 0, after the launch.
namespace archsim::rtl {

struct Signal {
  std::string path;       // scopes and name, joined by dots
  std::int64_t bits = 0;  // 0 for a real number

  static std::int64_t bits_for(DType type) { return is_integer(type) ? bits_of(type) : 0; }
};

class WaveformSink {
 public:
  virtual ~WaveformSink() = default;
  virtual void declare(const std::vector<Signal>& signals) = 0;
  // Every signal's value at the end of a cycle.
  virtual void sample(Time cycle, std::span<const double> values) = 0;
};

// What the controller drives into a systolic array in one cycle, before skewing.
struct MeshInput {
  std::vector<double> left;  // an operand for each row
  std::vector<double> top;   // for each column: ws and is, a stationary value; os, an operand
  bool valid = false;        // ws, is: `left` is a real vector, whose results are wanted
  bool swap = false;      // ws, is: take the shadow values. os: put the sums aside and start anew
  std::int64_t row = -1;  // the row of shadow registers to write (ws, is) or to read (os)
  bool shifts =
      false;  // ws, is: `top` goes to row 0 instead, and the rows down to `row` move down one

  friend bool operator==(const MeshInput&, const MeshInput&) = default;
};

// What leaves its bottom edge, after deskewing.
struct MeshOutput {
  std::vector<double> sums;
  bool valid = false;

  friend bool operator==(const MeshOutput&, const MeshOutput&) = default;
};

struct PeValues {
  double from_left = 0;
  double other = 0;  // the value that it multiplies by: held (ws, is), or from above (os)
  double sum = 0;
  double shadow = 0;
};

// A systolic array at the end of one cycle.
struct ArrayCycle {
  Time cycle;
  std::string_view cause;
  DType dtype;
  bool output_stationary;
  const MeshInput& input;
  const MeshOutput& output;
  std::span<const PeValues> pes;  // row by row
};

struct Probes {
  // The cycles, inclusive, in which `waveform` and `array` are told anything.
  Time first = 0;
  Time last = kNever;
  WaveformSink* waveform = nullptr;
  std::function<void(const ArrayCycle&)> array = {};
  // Told of every cycle, whatever the window, and with no `pes`.
  std::function<void(const ArrayCycle&)> array_ports = {};
  WatchedCount* cycles_clocked = nullptr;

  [[nodiscard]] bool in_window(Time cycle) const { return cycle >= first && cycle <= last; }
};

}  // namespace archsim::rtl
