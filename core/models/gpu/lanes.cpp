#include "core/models/gpu/lanes.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "archsim/memory/tile_map.hpp"
#include "core/models/gpu/config.hpp"
#include "core/models/gpu/instructions.hpp"
#include "core/models/gpu/register_layout.hpp"

namespace archsim::gpu {
namespace {

constexpr std::int64_t kSectorBits = kSectorBytes * 8;
constexpr std::int64_t kWordBits = kBankBytes * 8;

// A lane's vector: its stored row of the tile, and its first element along that row.
struct LanePlace {
  std::int64_t across;
  std::int64_t along;
};

class LaneMap {
 public:
  LaneMap(const Program& program, const Instruction& instruction, const Scope& scope)
      : is_store_(instruction.opcode == kStg) {
    for (const Operand& operand : instruction.operands) {
      if (operand.is_tensor()) {
        tensor_ = &program.tensor(operand);
      } else if (program.buffer(operand).space == kShared) {
        shared_ = &program.buffer(operand);
        is_swizzled_ = shared_->attribute(kSwizzled) != 0;
      }
    }
    const Operand& source = instruction.operands[1];
    const LaneLayout layout = lane_layout(program, instruction);
    order_ = layout.order;
    copies_ = layout.copies;
    is_turned_ = layout.is_turned;
    bits_ =
        bits_of(tensor_ != nullptr
                    ? tensor_->dtype
                    : program.dtype_of(instruction.operands[instruction.opcode == kLds ? 1 : 0]));
    per_lane_ = is_turned_ ? 1 : std::max<std::int64_t>(1, width_of(instruction) * 8 / bits_);
    // Lanes see only the kept rows of a sparse tile.
    const auto stored = [&](Order order, std::int64_t rows, std::int64_t cols) {
      const std::int64_t kept = kept_rows(program.sparsity(source), rows);
      return order == Order::kRow ? LanePlace{kept, cols} : LanePlace{cols, kept};
    };
    const LanePlace full = stored(order_, source.row.size, source.col.size);
    const LanePlace inside = stored(order_, scope.size(source.row), scope.size(source.col));
    full_along_ = full.along;
    real_along_ = inside.along;
    real_across_ = inside.across;
    vectors_per_row_ = ceil_div(full_along_, per_lane_);
    lanes_ = full.across * vectors_per_row_ * copies_;
    if (tensor_ != nullptr) pitch_ = stored(order_, tensor_->pitch(), tensor_->pitch()).along;
    if (shared_ != nullptr)
      shared_pitch_ = stored(shared_->order, shared_->rows, shared_->cols).along + shared_->pad;
  }

  [[nodiscard]] std::int64_t requests() const { return ceil_div(lanes_, kLanes); }

  [[nodiscard]] Request request(std::int64_t number) {
    Request request{.number = number};
    in_bank_ = {};
    in_l1_bank_ = {};
    turned_sectors_.clear();
    std::int64_t next_sector = 0;
    const std::int64_t end = std::min(lanes_, (number + 1) * kLanes);
    std::int64_t lane = number * kLanes;
    LanePlace place = place_of(lane);
    // Lanes that hold copies of a vector are served by one broadcast.
    for (std::int64_t alike = copies_ - lane % copies_; lane < end;
         lane += alike, alike = copies_) {
      const bool inside = is_inside(place);
      if (inside || tensor_ == nullptr) request.active_lanes += std::min(alike, end - lane);
      if (inside && tensor_ != nullptr) {
        is_turned_ ? touch_turned(place, request) : touch_global(place, request, next_sector);
      }
      if (shared_ != nullptr) touch_shared(place);
      place.along += per_lane_;
      if (place.along >= full_along_) place = {place.across + 1, 0};
    }
    end_sector_ = next_sector;
    request.l1_passes = std::ranges::max(in_l1_bank_);
    if (shared_ == nullptr) return request;
    request.shared_words = std::reduce(in_bank_.begin(), in_bank_.end());
    request.bank_passes =
        is_swizzled_ ? ceil_div(request.shared_words, kBanks) : std::ranges::max(in_bank_);
    return request;
  }

  void add_sectors(std::int64_t number, const TileMap& map,
                   std::vector<std::int64_t>& sectors) const {
    const auto add = [&](std::int64_t first, std::int64_t end) {
      for (std::int64_t sector = first / kSectorBytes; sector * kSectorBytes < end; ++sector) {
        if (sectors.empty() || sectors.back() != sector) sectors.push_back(sector);
      }
    };
    const bool by_row = order_ == Order::kRow;
    for (std::int64_t lane = number * kLanes; lane < std::min(lanes_, (number + 1) * kLanes);
         ++lane) {
      const LanePlace place = place_of(lane);
      if (!is_inside(place)) continue;
      map.for_each_run(by_row ? place.across : place.along, by_row ? place.along : place.across,
                       std::min(per_lane_, real_along_ - place.along), tensor_->order, add);
    }
  }

 private:
  [[nodiscard]] LanePlace place_of(std::int64_t lane) const {
    const std::int64_t vector = lane / copies_;
    return {vector / vectors_per_row_, vector % vectors_per_row_ * per_lane_};
  }
  [[nodiscard]] bool is_inside(const LanePlace& place) const {
    return place.across < real_across_ && place.along < real_along_;
  }

  // Rows far apart share no sector, and only their place among the banks matters.
  [[nodiscard]] std::int64_t near_pitch(std::int64_t row_length) const {
    constexpr std::int64_t kPeriod = kBanks * kWordBits;
    return std::min(pitch_, round_up(row_length, kPeriod) + kPeriod + pitch_ % kPeriod);
  }

  // Addresses rise from lane to lane, so a sector is new if it is past those already counted.
  void touch_global(const LanePlace& place, Request& request, std::int64_t& next_sector) {
    const std::int64_t first = (place.across * near_pitch(full_along_) + place.along) * bits_;
    const std::int64_t length = std::min(per_lane_, real_along_ - place.along) * bits_;
    const std::int64_t end_sector = ceil_div(first + length, kSectorBits);
    if (request.sectors == 0) next_word_ = 0;
    for (next_word_ = std::max<std::int64_t>(next_word_, first / kWordBits);
         next_word_ * kWordBits < first + length;)
      ++in_l1_bank_[next_word_++ % kBanks];
    if (is_store_ && request.sectors == 0 && first / kSectorBits == end_sector_ - 1)
      request.merged_sectors = 1;
    request.useful_bits += length;
    request.sectors += end_sector - std::max(next_sector, first / kSectorBits);
    next_sector = end_sector;
  }

  void touch_turned(const LanePlace& place, Request& request) {
    const std::int64_t sector =
        (place.along * near_pitch(real_across_) + place.across) * bits_ / kSectorBits;
    request.useful_bits += bits_;
    if (std::ranges::count(turned_sectors_, sector) > 0) return;
    turned_sectors_.push_back(sector);
    ++request.sectors;
  }

  void touch_shared(const LanePlace& place) {
    const std::int64_t element = shared_->order == order_
                                     ? place.across * shared_pitch_ + place.along
                                     : place.along * shared_pitch_ + place.across;
    const std::int64_t first = element * bits_;
    const std::int64_t end = first + std::min(per_lane_, full_along_ - place.along) * bits_;
    for (std::int64_t word = first / kWordBits; word * kWordBits < end; ++word) {
      int& count = in_bank_[word % kBanks];
      auto& words = words_[word % kBanks];
      if (std::find(words.begin(), words.begin() + count, word) == words.begin() + count)
        words[count++] = word;
    }
  }

  bool is_store_;
  std::int64_t end_sector_ = 0;  // of the request before
  const Tensor* tensor_ = nullptr;
  const Buffer* shared_ = nullptr;
  bool is_swizzled_ = false;
  bool is_turned_ = false;
  std::int64_t copies_ = 1;
  Order order_;
  std::int64_t bits_;
  std::int64_t per_lane_;
  std::int64_t full_along_;
  std::int64_t real_along_;
  std::int64_t real_across_;
  std::int64_t vectors_per_row_;
  std::int64_t lanes_;
  std::int64_t pitch_ = 0;
  std::int64_t shared_pitch_ = 0;
  // The distinct words that a request asks of each bank: at most one for each lane.
  std::array<int, kBanks> in_bank_{};
  std::array<std::array<std::int64_t, kLanes>, kBanks> words_;
  std::array<int, kBanks> in_l1_bank_{};
  std::int64_t next_word_ = 0;
  std::vector<std::int64_t> turned_sectors_;
};

}  // namespace

std::vector<Request> requests_of(const Program& program, const Instruction& instruction,
                                 const Scope& scope, std::int64_t warp, std::int64_t warps) {
  LaneMap map(program, instruction, scope);
  std::vector<Request> requests;
  const RequestDeal deal(map.requests(), width_of(instruction), warps);
  requests.reserve(deal.each());
  for (std::int64_t piece = 0; piece < deal.each(); ++piece) {
    requests.push_back(map.request(deal.request(warp, piece)));
  }
  return requests;
}

void add_sectors(const Program& program, const Instruction& instruction, const Scope& scope,
                 std::int64_t number, std::vector<std::int64_t>& sectors) {
  const Operand& operand = instruction.operands[instruction.operands[0].is_tensor() ? 0 : 1];
  const Tensor& tensor = program.tensor(operand);
  const TileMap map(tensor, tile_of(program, scope, operand), tensor.address);
  const auto before = std::ssize(sectors);
  LaneMap(program, instruction, scope).add_sectors(number, map, sectors);
  std::sort(sectors.begin() + before, sectors.end());
  sectors.erase(std::unique(sectors.begin() + before, sectors.end()), sectors.end());
}

}  // namespace archsim::gpu
