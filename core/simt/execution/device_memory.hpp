#pragma once

#include <cstdlib>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/simt/code/types.hpp"

namespace archsim::simt {

// An array in global memory, as it is before the first kernel.
struct ArraySpec {
  enum class Init : std::uint8_t { kZeros, kOnes, kIota, kRandom };

  std::string name;
  Type type = Type::kU8;
  std::int64_t count = 0;
  Init init = Init::kZeros;
  std::string contents = {};             // its first bytes, in place of `init`
  bool is_constant = false;              // kernels may only read it
  std::vector<std::int64_t> shape = {};  // if a file gave it one
  std::uint32_t seed = 0;                // of random values

  [[nodiscard]] std::int64_t bytes() const { return count * bytes_in(type); }
};

// The arrays lie so far apart that an address names one, even when it is well outside it.
class DeviceMemory {
 public:
  static constexpr std::int64_t kMaxArrays = 4096;
  static constexpr std::int64_t kMaxArrayBytes = std::int64_t{1} << 32;
  static constexpr std::int64_t kMaxBytes = std::int64_t{1} << 33;

  struct Array {
    ArraySpec spec;
    std::unique_ptr<char, decltype(&std::free)> data{nullptr, std::free};  // null once it is freed
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
  };

  // Array 0 has the running kernel's parameters, so a trace's arrays are numbered from 1.
  static std::uint64_t address_of(std::uint64_t number) {
    return kFirst + (number << kPitchBits) + kMaxArrayBytes * 2;
  }

  explicit DeviceMemory(std::span<const ArraySpec> specs = {});

  // Throws if it would pass a limit.
  std::uint64_t add(const ArraySpec& spec);
  // False unless an array starts there.
  bool remove(std::uint64_t address);
  void set_parameters(const std::string& bytes);

  // The array that an address is in or near; null if there is none.
  [[nodiscard]] const Array* near(std::uint64_t address) const {
    const std::uint64_t number = (address - kFirst) >> kPitchBits;
    return number < arrays_.size() && arrays_[number].data ? &arrays_[number] : nullptr;
  }
  // Null unless all the bytes are in one array.
  [[nodiscard]] char* find(std::uint64_t address, std::uint64_t bytes) const;
  [[nodiscard]] const std::vector<Array>& arrays() const { return arrays_; }
  [[nodiscard]] std::int64_t bytes() const { return bytes_; }
  // Of the contents of all arrays but the parameters.
  [[nodiscard]] std::size_t hash() const;

 private:
  static constexpr std::uint64_t kFirst = std::uint64_t{1} << 44;
  static constexpr int kPitchBits = 34;

  std::vector<Array> arrays_;
  std::int64_t bytes_ = 0;
};

}  // namespace archsim::simt
