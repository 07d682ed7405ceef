#include "frontends/readers/text_stream.hpp"

#include <utf8.h>

#include <algorithm>
#include <iterator>
#include <limits>
#include <utility>

#include "archsim/ops/limits.hpp"

namespace archsim {
namespace {

constexpr char16_t kReplacement = 0xfffd;

bool is_first_half(char16_t unit) { return unit >> 10U == 0x36; }
bool is_second_half(char16_t unit) { return unit >> 10U == 0x37; }

}  // namespace

std::string as_utf8(std::string_view text) {
  // Numbers and units are written with these two, which all of Windows' one-byte code pages share.
  constexpr unsigned char kNoBreakSpace = 0xa0;
  constexpr unsigned char kMicro = 0xb5;
  constexpr char32_t kVariationSelectors = 0xe0100;
  std::string valid;
  const auto out = std::back_inserter(valid);
  while (true) {
    const std::size_t good = utf8::find_invalid(text.begin(), text.end()) - text.begin();
    valid += text.substr(0, good);
    if (good == text.size()) return valid;
    const auto stray = static_cast<unsigned char>(text[good]);
    if (stray == kNoBreakSpace || stray == kMicro) {
      utf8::append(stray, out);
    } else {
      // The selector does not show. Without it, two tensors could become one.
      utf8::append(kReplacement, out);
      utf8::append(kVariationSelectors + stray - 0x80, out);
    }
    text.remove_prefix(good + 1);
  }
}

TextStream::TextStream(Input& input) : input_(input) {
  const std::string_view start = input.peek(3);
  if (start.starts_with("\xff\xfe")) low_byte_ = 0;
  if (start.starts_with("\xfe\xff")) low_byte_ = 1;
  if (!low_byte_ && start != "\xef\xbb\xbf") return;
  chunk_.resize(low_byte_ ? 2 : 3);
  input.read(chunk_);
}

std::string_view TextStream::next_chunk() {
  chunk_.resize(std::size_t{1} << 16U);
  const std::size_t count = input_.read(chunk_);
  if (!low_byte_) return {chunk_.data(), count};
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(chunk_[at]); };
  for (std::size_t at = 0; at + 1 < count; at += 2) {
    units_ += static_cast<char16_t>(byte(at + *low_byte_) | byte(at + 1 - *low_byte_) << 8U);
  }
  const bool is_cut = count == chunk_.size() && is_first_half(units_.back());
  const std::size_t whole = units_.size() - (is_cut ? 1 : 0);
  // utfcpp would throw at half a pair.
  for (std::size_t at = 0; at < whole; ++at) {
    if (is_first_half(units_[at]) && is_second_half(units_[at + 1])) {
      ++at;
    } else if (is_first_half(units_[at]) || is_second_half(units_[at])) {
      units_[at] = kReplacement;
    }
  }
  chunk_.clear();
  utf8::utf16to8(units_.data(), units_.data() + whole, std::back_inserter(chunk_));
  units_.erase(0, whole);
  return chunk_;
}

std::optional<std::string_view> LineStream::next(std::int64_t most_bytes) {
  constexpr std::size_t kKept = limits::kLineBytes;
  line_.clear();
  while (true) {
    if (rest_.empty()) {
      rest_ = text_.next_chunk();
      bytes_read_ += std::ssize(rest_);
      if (bytes_read_ > most_bytes) return {};
      if (rest_.empty()) break;
    }
    if (ended_by_ == '\r' && rest_[0] == '\n') {
      rest_.remove_prefix(1);
      ended_by_ = '\n';
      continue;
    }
    if (std::exchange(ended_by_, '\0') == '\n') number_ = next_line_number(number_);
    const std::size_t end =
        std::ranges::find_if(rest_, [](char letter) { return letter == '\n' || letter == '\r'; }) -
        rest_.begin();
    line_ += rest_.substr(0, end);
    if (line_.size() > kKept) line_.erase(0, line_.size() - kKept);
    if (end < rest_.size()) ended_by_ = rest_[end];
    rest_.remove_prefix(std::min(end + 1, rest_.size()));
    if (ended_by_ != '\0') return line_;
  }
  if (line_.empty()) return {};
  return line_;
}

int next_line_number(int line) { return line < std::numeric_limits<int>::max() ? line + 1 : line; }

}  // namespace archsim
