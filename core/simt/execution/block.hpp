#pragma once

#include <set>

#include "core/simt/execution/block_memory.hpp"

namespace archsim::simt {

// Executes one block of a launch at a time, a warp's 32 lanes together. It computes values and
// knows nothing of time. Anything that a kernel must not do throws KernelFault.
class Block {
 public:
  // A block that runs more warp instructions than this is taken to have no end.
  static constexpr std::int64_t kMaxInstructions = 1 << 26;

  // What the kernel prints is appended to `output`.
  Block(const Launch& launch, DeviceMemory& device, Observer& observer, std::string& output);

  void start(std::int64_t number, bool finds_races);
  [[nodiscard]] bool is_done() const { return running_ == 0; }
  // Gives each warp a short turn, so that they keep about level, as on an SM. Returns the
  // instructions that they ran.
  std::int64_t take_turns();

 private:
  void take_turn(Warp& warp);
  // Runs the top path until it has to leave the straight code, or its turn is over.
  void run_straight(Warp& warp, int& turn);
  void execute(Warp& warp, int pc, Mask lanes);
  void read_special(Warp& warp, const Instruction& own, Mask lanes) const;
  void print(Warp& warp, int pc, Mask lanes);
  void branch(Warp& warp, int pc, Mask taken);
  void leave(Warp& warp, int pc, Mask lanes);
  void arrive(Warp& warp);
  void release();
  void check_exits(int barrier);

  const Launch& launch_;
  const Code& code_;
  Observer& observer_;
  std::string& output_;
  BlockMemory memory_;
  std::vector<Warp> warps_;
  std::vector<std::array<Lanes<std::uint32_t>, 3>> thread_indices_;  // by warp

  std::int64_t number_ = 0;
  std::int64_t executed_ = 0;
  int running_ = 0;
  int waiting_ = 0;
  std::map<int, int> exits_;  // for each exit that was taken, its first thread
  std::set<std::pair<int, int>>
      harmless_exits_;  // a barrier, and an exit that does not lie beyond it
};

struct Unobserved final : Observer {
  void ran(int /*warp*/, int /*begin*/, int /*end*/, Mask /*lanes*/) override {}
  void waits(int /*warp*/) override {}
  void split(int /*warp*/, int /*pc*/) override {}
  void touched(int /*warp*/, int /*pc*/, const Touch& /*touch*/) override {}
};

// Runs the blocks one after another, for their values alone. None may wait for a later one.
void run_for_values(const Launch& launch, DeviceMemory& device);

}  // namespace archsim::simt
