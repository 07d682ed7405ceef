#pragma once

#include <vector>

#include "archsim/program/scope.hpp"
#include "core/models/gpu/config.hpp"

namespace archsim::gpu {

// What the 32 lanes of one load or store instruction touch.
struct Request {
  std::int64_t number = 0;  // among those of the whole tile
  std::int64_t active_lanes = 0;
  std::int64_t useful_bits = 0;
  std::int64_t sectors = 0;         // of global memory, after coalescing
  std::int64_t merged_sectors = 0;  // 1 if a store begins in the sector where the one before ended
  std::int64_t l1_passes = 0;       // the most words of those in any one of L1's banks
  std::int64_t shared_words = 0;    // distinct words of shared memory
  std::int64_t bank_passes = 0;     // the most of those in any one bank

  [[nodiscard]] std::int64_t conflicts() const {
    return bank_passes - ceil_div(shared_words, kBanks);
  }
};

// Cracks a load or store of a tile into the requests of warp `warp` of the `warps` that share it.
//
// Lanes take `width` bytes each of the full-sized tile, as its LaneLayout says. Lanes beyond a
// ragged edge are masked in global memory, and move zeros in shared memory. The tile's corner is
// taken to start a sector.
std::vector<Request> requests_of(const Program& program, const Instruction& instruction,
                                 const Scope& scope, std::int64_t warp, std::int64_t warps);

// Appends to `sectors` the real ones, rising, that request `number` of a global access touches.
void add_sectors(const Program& program, const Instruction& instruction, const Scope& scope,
                 std::int64_t number, std::vector<std::int64_t>& sectors);

}  // namespace archsim::gpu
