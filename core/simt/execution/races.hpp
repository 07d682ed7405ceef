#pragma once

#include <map>
#include <optional>

#include "core/simt/code/code.hpp"

namespace archsim::simt {

// Finds two warps of a block that use the same shared memory with no barrier between, where one
// writes. A warp's own lanes are in step. Atomics do not race with each other, nor do writes of the
// same value.
class RaceFinder {
 public:
  enum Use : std::uint8_t { kRead, kWrite, kAtomic };
  struct Access {
    Use use = kRead;
    int thread = 0;
    int pc = 0;
  };

  RaceFinder(const Code& code, std::int64_t shared_bytes);

  // The block goes on from `pc`. Returns whether it can write to shared memory before its next
  // barrier; if not, its reads need not be entered.
  bool pass_barrier(int pc);
  // Returns the access that this one races with. `changes` says whether a write alters the bytes.
  std::optional<Access> enter(const Access& access, std::int64_t offset, int bytes, bool changes);

 private:
  // For each use since the last barrier: the warps, and the first thread of two of them.
  struct Cell {
    std::int64_t epoch = -1;
    std::array<Mask, 3> warps{};
    std::array<std::array<std::pair<std::int32_t, std::int32_t>, 2>, 3> firsts{};
  };

  const Code& code_;
  std::map<int, bool> may_write_from_;
  int cell_bytes_ = 4;
  std::int64_t epoch_ = 0;
  std::vector<Cell> cells_;
};

}  // namespace archsim::simt
