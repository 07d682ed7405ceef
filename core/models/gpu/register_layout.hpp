#pragma once

#include "archsim/program/program.hpp"

// A register belongs to one lane. So which lane has which element of a tile is settled when the
// tile is written, and every later instruction has to live with that.
namespace archsim::gpu {

// How the lanes of a load or store cover its tile.
struct LaneLayout {
  Order order = Order::kRow;  // neighbouring lanes are neighbours along a row, or along a column
  std::int64_t copies = 1;    // lanes that take each vector
  // The memory has the other order, so that a lane can take only one element at a time.
  bool is_turned = false;
};

LaneLayout lane_layout(const Program& program, const Instruction& access);

}  // namespace archsim::gpu
