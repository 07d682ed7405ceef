#include "core/simt/execution/block_memory.hpp"

#include <algorithm>
#include <cstring>

#include "archsim/support/math.hpp"

// Finding and checking what an access touches. accesses.cpp moves the values.
namespace archsim::simt {
namespace {

constexpr std::array<std::string_view, 3> kVerbs = {"reads", "writes", "atomically updates"};

Space space_of(std::uint64_t generic) {
  const std::uint64_t window = (generic + (std::uint64_t{1} << 59)) >> 60 << 60;
  if (window == kSharedWindow) return Space::kShared;
  return window == kLocalWindow ? Space::kLocal : Space::kGlobal;
}

std::uint64_t in_own_space(std::uint64_t generic) {
  const Space space = space_of(generic);
  if (space == Space::kGlobal) return generic;
  return generic - (space == Space::kShared ? kSharedWindow : kLocalWindow);
}

}  // namespace

BlockMemory::BlockMemory(const Launch& launch, DeviceMemory& device, Observer& observer)
    : launch_(launch), code_(*launch.code), device_(device), observer_(observer) {}

void BlockMemory::start(std::int64_t block, bool finds_races) {
  block_ = block;
  shared_.assign(launch_.shared_bytes(), 0);
  if (!finds_races || shared_.empty() || launch_.warps() == 1) {
    races_.reset();
  } else if (!races_) {
    races_.emplace(code_, std::ssize(shared_));
  }
  pass_barrier(0);
}

void BlockMemory::pass_barrier(int next_pc) { may_race_ = races_ && races_->pass_barrier(next_pc); }

void BlockMemory::fault(int pc, int thread, const std::string& what) const {
  throw KernelFault(fmt::format("thread {} of block {} {}", launch_.block.name_of(thread),
                                launch_.grid.name_of(block_), what),
                    code_.lines[code_.instructions[pc].line]);
}

BlockMemory::Region BlockMemory::region_near(Warp& warp, int lane, Space space,
                                             std::uint64_t address) {
  if (space == Space::kLocal) {
    return {warp.local.data() + lane * code_.local_bytes, 0,
            static_cast<std::uint64_t>(code_.local_bytes), "its local memory"};
  }
  if (space != Space::kShared) {
    const DeviceMemory::Array* array = device_.near(address);
    return array == nullptr ? Region{}
                            : Region{array->data.get(), array->address, array->bytes,
                                     array->spec.name, array->spec.is_constant};
  }
  const std::uint64_t number = (address + Code::kSharedPitch / 2) / Code::kSharedPitch - 1;
  if (number >= code_.shared.size()) return {};
  const Slot& slot = code_.shared[number];
  if (number == 0)
    return {shared_.data() + slot.offset, Code::kSharedPitch,
            static_cast<std::uint64_t>(launch_.dynamic_shared_bytes), slot.name};
  return {shared_.data() + slot.offset, (number + 1) * Code::kSharedPitch + slot.offset,
          static_cast<std::uint64_t>(slot.bytes), slot.name};
}

char* BlockMemory::locate(Warp& warp, int pc, int lane, const Touch& touch) {
  const std::uint64_t address = touch.addresses[lane];
  const Region region = region_near(warp, lane, touch.space, address);
  const std::uint64_t offset = address - region.address;
  const bool is_inside = offset < region.bytes && offset + touch.bytes <= region.bytes;
  const bool is_aligned = address % touch.bytes == 0;
  if (is_inside && is_aligned && !(touch.is_write && region.is_constant))
    return region.data + offset;

  const int thread = warp.number * kLanes + lane;
  const std::string does = fmt::format("{} {} bytes", kVerbs[touch.is_write ? 1 : 0], touch.bytes);
  if (region.address == 0 && touch.space != Space::kLocal)
    fault(pc, thread,
          fmt::format("{} out of bounds, at address {:#x}, which is in no array", does, address));
  const std::string where =
      fmt::format("at byte {} of {}", static_cast<std::int64_t>(offset), printable(region.name));
  if (!is_inside)
    fault(pc, thread, fmt::format("{} out of bounds, {}, which has {}", does, where, region.bytes));
  if (!is_aligned)
    fault(pc, thread,
          fmt::format("{} misaligned, {}; the address must be a multiple of {}", does, where,
                      touch.bytes));
  fault(pc, thread, fmt::format("{} {}, which is constant", does, where));
}

void BlockMemory::reach_in_one_space(Warp& warp, int pc, const Touch& touch, Pointers& pointers) {
  // Most touches are of a whole warp in one array. A bit at the top shows a lane that is not.
  const Region region = region_near(warp, 0, touch.space, touch.addresses[0]);
  std::uint64_t offsets = 0;
  std::uint64_t spares = region.bytes - touch.bytes;
  const std::uint64_t last = spares;
  for (int lane = 0; lane < kLanes; ++lane) {
    const std::uint64_t offset = touch.addresses[lane] - region.address;
    offsets |= offset;
    spares |= last - offset;
  }
  const bool is_plain = touch.lanes == kAllLanes && touch.space != Space::kLocal &&
                        (offsets | spares) >> 63 == 0 &&
                        ((offsets | region.address) & (touch.bytes - 1)) == 0 &&
                        !(touch.is_write && region.is_constant);
  if (is_plain) {
    for (int lane = 0; lane < kLanes; ++lane)
      pointers[lane] = region.data + (touch.addresses[lane] - region.address);
  } else {
    for_each_lane(touch.lanes, [&](int lane) { pointers[lane] = locate(warp, pc, lane, touch); });
  }
  if (code_.instructions[pc].cost.pipe != Pipe::kFree) observer_.touched(warp.number, pc, touch);
}

void BlockMemory::reach(Warp& warp, int pc, Touch& touch, Pointers& pointers) {
  if (touch.space != Space::kGeneric || touch.lanes == 0) {
    reach_in_one_space(warp, pc, touch, pointers);
    return;
  }
  Touch part = touch;
  std::ranges::transform(touch.addresses, part.addresses.begin(), in_own_space);
  for (Mask left = touch.lanes; left != 0; left &= ~part.lanes, part.is_extra = true) {
    part.space = space_of(touch.addresses[std::countr_zero(left)]);
    part.lanes = 0;
    for_each_lane(left, [&](int lane) {
      part.lanes |= space_of(touch.addresses[lane]) == part.space ? kLaneBits[lane] : 0;
    });
    reach_in_one_space(warp, pc, part, pointers);
  }
}

const char* BlockMemory::read(Warp& warp, int pc, int lane, std::uint64_t address, int bytes) {
  Touch touch{space_of(address), kLaneBits[lane], bytes, false, false, {}};
  touch.addresses[lane] = in_own_space(address);
  return locate(warp, pc, lane, touch);
}

void BlockMemory::find_race(const Warp& warp, int pc, int lane, const char* place, int bytes,
                            const void* written) {
  const Instruction& own = code_.instructions[pc];
  const std::less<> precedes;
  if (!races_ || own.is_volatile || precedes(place, shared_.data()) ||
      !precedes(place, shared_.data() + shared_.size()))
    return;
  RaceFinder::Access access{written != nullptr ? RaceFinder::kWrite : RaceFinder::kRead,
                            warp.number * kLanes + lane, pc};
  if (own.kind == Kind::kAtomic) access.use = RaceFinder::kAtomic;
  const std::int64_t offset = place - shared_.data();
  const auto other = races_->enter(access, offset, bytes,
                                   written != nullptr && std::memcmp(place, written, bytes) != 0);
  if (!other) return;
  const auto holds = [&](const Slot& slot) {
    return offset >= slot.offset && offset < slot.offset + slot.bytes;
  };
  const auto found = std::ranges::find_if(code_.shared, holds);
  const Slot& slot = found != code_.shared.end() ? *found : code_.shared[0];
  fault(pc, access.thread,
        fmt::format("is in a race: it {} byte {} of {}, and thread {} {} it on line {}, with no "
                    "__syncthreads() between",
                    kVerbs[access.use], offset - slot.offset, printable(slot.name),
                    launch_.block.name_of(other->thread), kVerbs[other->use],
                    code_.lines[code_.instructions[other->pc].line].line));
}

}  // namespace archsim::simt
