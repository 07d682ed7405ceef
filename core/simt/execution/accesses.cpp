#include <algorithm>
#include <cstring>

#include "core/simt/execution/block_memory.hpp"
#include "core/simt/operations/fragments.hpp"

// Moves the values of each kind of access.
namespace archsim::simt {
namespace {

constexpr int kWidestBytes = 16;

void find_addresses(const Registers& registers, const Operand& base, std::int64_t offset,
                    Touch& touch) {
  if (base.is_wide) {
    const Lanes<std::uint64_t> values = registers.read<std::uint64_t>(base);
    for (int lane = 0; lane < kLanes; ++lane) touch.addresses[lane] = values[lane] + offset;
  } else {
    const Lanes<std::uint32_t> values = registers.read<std::uint32_t>(base);
    for (int lane = 0; lane < kLanes; ++lane)
      touch.addresses[lane] = static_cast<std::uint32_t>(values[lane] + offset);
  }
}

template <class Word>
void gather(Registers& registers, const Operand& result, const Lanes<char*>& pointers, int offset) {
  Lanes<Word> values;
#pragma GCC unroll 8
  for (int lane = 0; lane < kLanes; ++lane)
    std::memcpy(&values[lane], pointers[lane] + offset, sizeof(Word));
  registers.write(result, values, kAllLanes);
}

std::uint64_t bits_at(const char* place, Type type) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, place, bytes_in(type));
  return extended(type, bits);
}

}  // namespace

void BlockMemory::access(Warp& warp, int pc, Mask lanes) {
  const Instruction& own = code_.instructions[pc];
  Touch touch;
  touch.space = own.space;
  touch.lanes = lanes;
  touch.is_write = own.kind != Kind::kLoad && own.kind != Kind::kMatrixLoad;
  find_addresses(warp.registers, own.sources[0], own.offset, touch);
  if (own.kind == Kind::kLoad) {
    load(warp, pc, touch);
  } else if (own.kind == Kind::kStore) {
    store(warp, pc, touch);
  } else if (own.kind == Kind::kAtomic) {
    update(warp, pc, touch);
  } else if (own.kind == Kind::kCopy) {
    copy(warp, pc, touch);
  } else {
    move_matrix(warp, pc, touch);
  }
}

void BlockMemory::load(Warp& warp, int pc, Touch& touch) {
  const Instruction& own = code_.instructions[pc];
  const int size = bytes_in(own.type);
  touch.bytes = size * static_cast<int>(own.results.size());
  Pointers pointers;
  reach(warp, pc, touch, pointers);
  if (races_ && may_race_ && own.space != Space::kGlobal && own.space != Space::kConstant)
    for_each_lane(touch.lanes,
                  [&](int lane) { find_race(warp, pc, lane, pointers[lane], touch.bytes); });
  int offset = 0;
  for (const Operand& result : own.results) {
    if (touch.lanes == kAllLanes && size >= 4) {
      (size == 4 ? gather<std::uint32_t> : gather<std::uint64_t>)(warp.registers, result, pointers,
                                                                  offset);
    } else {
      for_each_lane(touch.lanes, [&](int lane) {
        warp.registers.set(result, lane, bits_at(pointers[lane] + offset, own.type));
      });
    }
    offset += size;
  }
}

void BlockMemory::store(Warp& warp, int pc, Touch& touch) {
  const Instruction& own = code_.instructions[pc];
  const int size = bytes_in(own.type);
  const auto values = std::span(own.sources).subspan(1);
  touch.bytes = size * static_cast<int>(values.size());
  Pointers pointers;
  reach(warp, pc, touch, pointers);
  const bool may_race = races_ && own.space != Space::kGlobal;
  int offset = 0;
  for (const Operand& value : values) {
    for_each_lane(touch.lanes, [&](int lane) {
      const std::uint64_t bits = warp.registers.get(value, lane);
      char* place = pointers[lane] + offset;
      if (may_race) find_race(warp, pc, lane, place, size, &bits);
      size == 4 ? std::memcpy(place, &bits, 4) : std::memcpy(place, &bits, size);
    });
    offset += size;
  }
}

void BlockMemory::update(Warp& warp, int pc, Touch& touch) {
  const Instruction& own = code_.instructions[pc];
  touch.bytes = bytes_in(own.type);
  Pointers pointers;
  reach(warp, pc, touch, pointers);
  for_each_lane(touch.lanes, [&](int lane) {
    find_race(warp, pc, lane, pointers[lane], touch.bytes);
    const std::uint64_t old = bits_at(pointers[lane], own.type);
    const std::uint64_t bits =
        own.atomic_function(own.type, old, warp.registers.get(own.sources[1], lane),
                            warp.registers.get(own.sources.back(), lane));
    std::memcpy(pointers[lane], &bits, touch.bytes);
    if (!own.results.empty()) warp.registers.set(own.results[0], lane, old);
  });
}

// It copies `option` bytes, of which its third source says how many are read. The rest are zeros.
void BlockMemory::copy(Warp& warp, int pc, Touch& touch) {
  const Instruction& own = code_.instructions[pc];
  touch.bytes = own.option;
  Touch source{Space::kGlobal, 0, own.option, false, false, {}};
  find_addresses(warp.registers, own.sources[1], 0, source);
  const auto wanted = [&](int lane) {
    return std::min<std::uint64_t>(warp.registers.get(own.sources[2], lane), own.option);
  };
  for_each_lane(touch.lanes,
                [&](int lane) { source.lanes |= wanted(lane) > 0 ? kLaneBits[lane] : 0; });
  Pointers from{};
  Pointers to{};
  reach(warp, pc, source, from);
  touch.is_extra = true;
  reach(warp, pc, touch, to);
  for_each_lane(touch.lanes, [&](int lane) {
    std::array<char, kWidestBytes> bytes{};
    std::copy_n(from[lane], wanted(lane), bytes.begin());
    find_race(warp, pc, lane, to[lane], own.option, bytes.data());
    std::copy_n(bytes.begin(), own.option, to[lane]);
  });
}

// Each lane takes 16 bytes, and neighbouring lanes take neighbouring rows, as the chip's ldmatrix
// does.
void BlockMemory::move_matrix(Warp& warp, int pc, Touch& touch) {
  const Instruction& own = code_.instructions[pc];
  if (touch.lanes != kAllLanes)
    fault(pc, warp.number * kLanes + std::countr_one(touch.lanes),
          "misses a WMMA call, which needs its whole warp");
  const Fragment& fragment = own.fragment;
  const int size = bytes_in(fragment.type);
  const int lines = fragment.by_rows ? fragment.rows : fragment.cols;
  const int pieces = fragment.rows * fragment.cols * size / kWidestBytes;
  const std::uint64_t start = touch.addresses[0];
  const std::uint64_t pitch = warp.registers.get(own.sources[1], 0) * size;
  Elements elements =
      touch.is_write ? read_fragment(fragment, warp.registers, std::span(own.sources).subspan(2))
                     : Elements(static_cast<std::size_t>(fragment.rows) * fragment.cols);
  touch.bytes = kWidestBytes;
  for (int first = 0; first < pieces; first += kLanes, touch.is_extra = true) {
    touch.lanes = kAllLanes >> std::max(0, first + kLanes - pieces);
    for (int lane = 0; lane < kLanes; ++lane)
      touch.addresses[lane] =
          start + (first + lane) % lines * pitch + (first + lane) / lines * kWidestBytes;
    Pointers pointers{};
    reach(warp, pc, touch, pointers);
    for_each_lane(touch.lanes, [&](int lane) {
      const int line = (first + lane) % lines;
      for (int byte = 0; byte < kWidestBytes; byte += size) {
        const int along = ((first + lane) / lines * kWidestBytes + byte) / size;
        std::uint32_t& element = elements[fragment.by_rows ? line * fragment.cols + along
                                                           : along * fragment.cols + line];
        char* place = pointers[lane] + byte;
        find_race(warp, pc, lane, place, size, touch.is_write ? &element : nullptr);
        touch.is_write ? std::memcpy(place, &element, size) : std::memcpy(&element, place, size);
      }
    });
  }
  if (!touch.is_write) write_fragment(fragment, elements, warp.registers, own.results);
}

}  // namespace archsim::simt
