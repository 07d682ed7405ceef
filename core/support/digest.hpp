#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace archsim {

// FNV-1a over a list of texts. It tells accidents apart, and is no defence against design.
class Digest {
 public:
  Digest& add(std::string_view text) {
    for (const char letter : text) mix(static_cast<unsigned char>(letter));
    mix(text.size());
    return *this;
  }
  [[nodiscard]] std::string text() const { return fmt::format("{:016x}", state_); }

 private:
  void mix(std::uint64_t value) { state_ = (state_ ^ value) * 0x100000001b3U; }

  std::uint64_t state_ = 0xcbf29ce484222325U;
};

}  // namespace archsim
