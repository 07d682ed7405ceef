#pragma once

#include <string>
#include <vector>

#include "archsim/support/error.hpp"
#include "core/simt/code/types.hpp"

namespace archsim::simt {

enum class Space : std::uint8_t { kGeneric, kGlobal, kShared, kLocal, kConstant };

// A register or a constant. It has 64 bits if it is wide, and else 32, as even a predicate does.
struct Operand {
  static Operand constant(std::uint64_t bits, bool is_wide) { return {bits, 0, false, is_wide}; }

  std::uint64_t bits = 0;  // of a constant
  int number = 0;          // of a register; once assembled, its place among those of its width
  bool is_register = false;
  bool is_wide = false;
};

enum class Kind : std::uint8_t {
  kCompute,  // from registers to registers, by its `step`
  kSpecial,  // reads the special register `option`
  // Each of these has an address as its first source.
  kLoad,
  kStore,
  kAtomic,
  kCopy,  // cp.async: to shared memory, from the address in its second source
  kMatrixLoad,
  kMatrixStore,
  kCommitCopies,
  kAwaitCopies,  // until `option` groups are left
  kPrint,
  kTrap,
  kBranch,
  kExit,
  kBarrier,  // with a result, it also counts the threads whose predicate is true
};
constexpr bool is_access(Kind kind) { return kind >= Kind::kLoad && kind <= Kind::kMatrixStore; }

// The special registers. The first four have x, y and z.
enum Special : int {
  kTid = 0,
  kNtid = 3,
  kCtaid = 6,
  kNctaid = 9,
  kLaneId = 12,
  kWarpId = 13,
  kDynamicShared = 14,
  kClock = 15
};

// What an instruction takes on the chip: so many machine instructions, of which the first goes to
// this pipe. One that is free has been folded into its users.
enum class Pipe : std::uint8_t {
  kFree,
  kInteger,
  kFloat,
  kDouble,
  kSpecial,
  kTensor,
  kShuffle,
  kMemory,
  kControl
};
struct Cost {
  Pipe pipe = Pipe::kInteger;
  int slots = 1;
  int macs = 0;  // for each lane
};

// A matrix that a warp's registers hold between them, for WMMA.
struct Fragment {
  int rows = 0;
  int cols = 0;
  Type type = Type::kF16;
  bool by_rows = true;  // in memory
};

enum class Rounding : std::uint8_t { kNearest, kToZero, kDown, kUp };

struct Instruction;
struct Registers;
using Step = void (*)(const Instruction&, Registers&, Mask);

struct Instruction {
  [[nodiscard]] bool is_guarded() const { return guard.is_register; }
  [[nodiscard]] int slots() const { return cost.pipe == Pipe::kFree ? 0 : cost.slots; }

  Kind kind = Kind::kCompute;
  Step step = nullptr;
  std::vector<Operand> results = {};
  std::vector<Operand> sources = {};
  Operand guard = {};
  bool guard_is_negated = false;
  bool is_volatile = false;
  bool is_warp_wide = false;  // its result depends on other lanes
  Space space = Space::kGeneric;
  Type type = Type::kU32;
  Type from = Type::kU32;  // of a conversion's source
  Rounding rounding = Rounding::kNearest;
  int option = 0;
  std::int64_t offset = 0;  // from the address
  int target = 0;           // of a branch
  int rejoin = 0;           // where the two sides of a branch meet again
  double (*real_function)(double, double, double) = nullptr;
  std::uint64_t (*atomic_function)(Type, std::uint64_t old, std::uint64_t, std::uint64_t) = nullptr;
  Fragment fragment = {};
  Cost cost = {};
  int line = 0;           // among the code's `lines`
  std::string name = {};  // as PTX spells it
};

// A variable in shared memory, or a kernel's parameter.
struct Slot {
  std::string name;
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
  Type type = Type::kU8;
};

// One kernel, with the functions that it calls put in line.
struct Code {
  // The address of a shared variable is its offset, plus this for each variable up to it. The
  // dynamic one's has no offset.
  static constexpr std::uint64_t kSharedPitch = 1 << 20;

  std::string name;
  std::vector<Instruction> instructions;
  std::vector<Place> lines;
  std::vector<Slot> parameters;
  std::vector<Slot> shared;  // the first is the dynamic one, which lies after all the others
  std::int64_t shared_bytes = 0;
  std::int64_t local_bytes = 0;
  std::int64_t most_threads = 1024;
  std::vector<bool> is_predicate;  // by register, until it is assembled

  // The rest comes from assembling.
  std::vector<Lanes<std::uint32_t>> narrow_constants;
  std::vector<Lanes<std::uint64_t>> wide_constants;
  int narrow_registers = 0;
  int wide_registers = 0;
  std::int64_t chip_registers = 0;  // an estimate of what ptxas would give a thread
  bool is_data_dependent = false;   // its branches or addresses follow from the values in arrays
  bool needs_all_blocks = false;    // it prints, or one block may wait for another
};

}  // namespace archsim::simt
