#pragma once

#include "core/simt/code/code.hpp"

// Rounding toward zero, down and up. The host's own modes are not used, as WebAssembly has none.
namespace archsim::simt {

// A real number: the double nearest to it, and what that leaves out, of which only the sign counts.
struct Unrounded {
  double nearest = 0;
  double rest = 0;
};

// The bits of an fp32 or fp64.
std::uint64_t rounded_bits(Type type, Unrounded value, Rounding rounding);
double rounded_to_integer(double value, Rounding rounding);

// The step of `add`, `div` and so on that rounds as its instruction says; null for any other name.
Step directed_step(std::string_view base);

}  // namespace archsim::simt
