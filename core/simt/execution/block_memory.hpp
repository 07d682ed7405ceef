#pragma once

#include "core/simt/execution/launch.hpp"
#include "core/simt/execution/races.hpp"
#include "core/simt/execution/warp.hpp"

namespace archsim::simt {

// Generic addresses of shared and local memory start at these.
constexpr std::uint64_t kSharedWindow = std::uint64_t{1} << 60;
constexpr std::uint64_t kLocalWindow = std::uint64_t{2} << 60;

// All the memory that one block can reach. It carries out loads and stores, and throws KernelFault
// for one that is out of bounds, misaligned or in a race.
class BlockMemory {
 public:
  BlockMemory(const Launch& launch, DeviceMemory& device, Observer& observer);

  void start(std::int64_t block, bool finds_races);
  void pass_barrier(int next_pc);
  void stop_finding_races() { races_.reset(); }
  void access(Warp& warp, int pc, Mask lanes);
  // Bytes at a generic address, for printf.
  const char* read(Warp& warp, int pc, int lane, std::uint64_t address, int bytes);

  [[noreturn]] void fault(int pc, int thread, const std::string& what) const;

 private:
  using Pointers = Lanes<char*>;
  // Some bytes that lie together in one space.
  struct Region {
    char* data = nullptr;
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    std::string_view name = "no array";
    bool is_constant = false;
  };

  [[nodiscard]] Region region_near(Warp& warp, int lane, Space space, std::uint64_t address);
  char* locate(Warp& warp, int pc, int lane, const Touch& touch);
  // Checks the touch, tells the observer, and finds each lane's bytes.
  void reach(Warp& warp, int pc, Touch& touch, Pointers& pointers);
  void reach_in_one_space(Warp& warp, int pc, const Touch& touch, Pointers& pointers);
  // `written` is what a write is about to store.
  void find_race(const Warp& warp, int pc, int lane, const char* place, int bytes,
                 const void* written = nullptr);

  void load(Warp& warp, int pc, Touch& touch);
  void store(Warp& warp, int pc, Touch& touch);
  void update(Warp& warp, int pc, Touch& touch);
  void copy(Warp& warp, int pc, Touch& touch);
  void move_matrix(Warp& warp, int pc, Touch& touch);

  const Launch& launch_;
  const Code& code_;
  DeviceMemory& device_;
  Observer& observer_;
  std::int64_t block_ = 0;
  std::vector<char> shared_;
  std::optional<RaceFinder> races_;
  bool may_race_ = false;  // until the next barrier
};

}  // namespace archsim::simt
