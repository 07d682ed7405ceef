#pragma once

#include "core/models/gpu/kernel.hpp"
#include "core/simt/code/code.hpp"

namespace archsim::gpu {

constexpr int kInstructionBytes = 16;
constexpr int kCodeLineBytes = 128;

// An instruction of a CUDA kernel, on one GPU.
struct Timed {
  struct Piece {
    Unit unit = kIssueOnly;
    Time interval = 1;  // for which it holds the unit
    Time latency = 1;
  };

  simt::Kind kind = simt::Kind::kCompute;
  int slots = 0;  // its machine instructions
  Piece first = {};
  Piece rest = {};
  Time gap = 1;                 // from one of them to the next
  int code_line = 0;            // of the instruction cache, in which it ends
  std::vector<int> reads = {};  // places on the scoreboard
  std::vector<int> writes = {};
};

// Both throw if the GPU lacks a unit that the code needs.
void check_units(const Config& config, const simt::Code& code);
std::vector<Timed> timed_on(const Config& config, const simt::Code& code);

// The type of most note among those that it multiplies in.
DType type_of(const simt::Code& code);

}  // namespace archsim::gpu
