// What a program says to archsim, which runs its kernels. Each request gets a reply of the same
// form, whose first number is CUDA's error. Both archsim and its runtime include this.
#pragma once

#include <array>
#include <cstdint>

namespace archsim::cuda {

// The program's end of a socket.
constexpr int kLinkDescriptor = 200;

enum class Request : std::uint64_t {
  kAllocate,  // bytes; gives an address
  kFree,      // address
  kWrite,     // address, whether it takes time; with the bytes
  kRead,      // address, bytes, whether it takes time; gives the bytes
  kCopy,      // to, from, bytes
  kFill,      // address, bytes, value
  kSymbol,    // with a variable's name; gives its address
  kLaunch,    // grid, block, shared bytes; with the name, a NUL and the parameters; gives what it prints
  kOccupancy, // threads, shared bytes; with a kernel's name; gives the blocks that an SM holds
  kClock,     // gives picoseconds
  kDevice,    // gives SMs, warps, blocks, registers, shared bytes, L2 bytes, kHz; and the name
};

struct Message {
  std::array<std::uint64_t, 8> numbers;  // the request or the error, and then those above
  std::uint64_t bytes;                   // that follow
};

}  // namespace archsim::cuda
