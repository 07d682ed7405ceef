#include "core/simt/execution/device_memory.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <utility>

#include "archsim/support/error.hpp"

namespace archsim::simt {
namespace {

constexpr std::int64_t kMaxParameterBytes = 4096;

// Random values follow from the array's name and seed. Floats are from 0 to 1, and integers from 0
// to 255.
void fill(const ArraySpec& spec, char* data) {
  const std::string key = spec.seed == 0 ? spec.name : fmt::format("{} {}", spec.name, spec.seed);
  std::seed_seq seed(key.begin(), key.end());
  std::mt19937 random(seed);
  const int size = bytes_in(spec.type);
  const std::uint64_t one = bits_for(spec.type, 1);
  for (std::int64_t at = 0; at < spec.count; ++at) {
    std::uint64_t bits = one;
    if (spec.init == ArraySpec::Init::kIota)
      bits = is_float(spec.type) ? bits_for(spec.type, static_cast<double>(at)) : at;
    if (spec.init == ArraySpec::Init::kRandom)
      bits = is_float(spec.type) ? bits_for(spec.type, static_cast<double>(random() >> 8) * 0x1p-24)
                                 : random() >> 24;
    size == 4 ? std::memcpy(data + 4 * at, &bits, 4) : std::memcpy(data + size * at, &bits, size);
  }
}

}  // namespace

DeviceMemory::DeviceMemory(std::span<const ArraySpec> specs) {
  add({.name = "the kernel's parameters", .count = kMaxParameterBytes, .is_constant = true});
  for (const ArraySpec& spec : specs) add(spec);
}

std::uint64_t DeviceMemory::add(const ArraySpec& spec) {
  if (spec.bytes() > kMaxArrayBytes || bytes_ + spec.bytes() > kMaxBytes)
    fail("an array may take 4 GiB, and all together 8 GiB");
  // A freed place is used again last, so that a stale pointer is found out.
  auto own = std::ssize(arrays_) < kMaxArrays
                 ? arrays_.emplace(arrays_.end())
                 : std::ranges::find_if(arrays_, [](const Array& each) { return !each.data; });
  if (own == arrays_.end()) fail("more arrays than the limit of {}", kMaxArrays);
  if (!std::in_range<std::size_t>(spec.bytes() + 1)) throw std::bad_alloc();
  // calloc leaves untouched pages unmapped.
  own->data.reset(static_cast<char*>(std::calloc(spec.bytes() + 1, 1)));
  if (!own->data) throw std::bad_alloc();
  own->spec = {spec.name, spec.type, spec.count, spec.init, {}, spec.is_constant, spec.shape};
  own->address = address_of(own - arrays_.begin());
  own->bytes = spec.bytes();
  bytes_ += spec.bytes();
  if (spec.init != ArraySpec::Init::kZeros) fill(spec, own->data.get());
  spec.contents.copy(own->data.get(), spec.bytes());
  return own->address;
}

bool DeviceMemory::remove(std::uint64_t address) {
  const Array* found = near(address);
  if (found == nullptr || found == arrays_.data() || found->address != address) return false;
  bytes_ -= found->spec.bytes();
  arrays_[found - arrays_.data()].data.reset();
  return true;
}

std::size_t DeviceMemory::hash() const {
  std::size_t all = 0;
  for (const Array& array : std::span(arrays_).subspan(1)) {
    const std::string_view contents(array.data.get(), array.data ? array.bytes : 0);
    all = all * 31 + std::hash<std::string_view>()(contents);
  }
  return all;
}

void DeviceMemory::set_parameters(const std::string& bytes) {
  if (std::ssize(bytes) > kMaxParameterBytes)
    fail("a kernel's parameters may take {} bytes", kMaxParameterBytes);
  bytes.copy(arrays_[0].data.get(), bytes.size());
}

char* DeviceMemory::find(std::uint64_t address, std::uint64_t bytes) const {
  const Array* own = near(address);
  if (own == nullptr || bytes > own->bytes || address - own->address > own->bytes - bytes)
    return nullptr;
  return own->data.get() + (address - own->address);
}

}  // namespace archsim::simt
