#include "rtl_models/tpu/mesh.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace archsim::rtl {
namespace {

// Unsigned, so that sums wrap around as the hardware's do.
using Whole = std::uint32_t;

Whole multiply_add(Whole a, Whole b, Whole sum) { return a * b + sum; }
double multiply_add(double a, double b, double sum) { return std::fma(a, b, sum); }
float multiply_add(float a, float b, float sum) { return static_cast<float>(double{a} * b + sum); }

// Lane i is a chain of delay(i) registers. They are kept as a ring, so that nothing is moved.
template <class Value>
class Delays {
 public:
  Delays(std::int64_t lanes, std::int64_t longest, Value idle = {})
      : lanes_(lanes), depth_(longest + 1), ring_(lanes * depth_, idle) {}

  Value pass(std::int64_t lane, std::int64_t delay, Value value) {
    ring_[now_ * lanes_ + lane] = value;
    return ring_[(now_ >= delay ? now_ - delay : now_ - delay + depth_) * lanes_ + lane];
  }
  void clock() { now_ = now_ + 1 == depth_ ? 0 : now_ + 1; }

 private:
  std::int64_t lanes_;
  std::int64_t depth_;
  std::int64_t now_ = 0;
  std::vector<Value> ring_;
};

template <class Value>
class MeshOf final : public Mesh {
 public:
  MeshOf(std::int64_t rows, std::int64_t cols, bool output_stationary)
      : rows_(rows),
        cols_(cols),
        output_stationary_(output_stationary),
        valid_delay_(output_stationary ? cols - 1 : rows + cols - 2),
        left_skew_(rows, rows - 1),
        swap_skew_(rows, rows - 1),
        top_skew_(cols, cols - 1),
        row_skew_(cols, cols - 1, -1),
        deskew_(cols, cols - 1),
        valid_(1, valid_delay_),
        from_left_(rows * cols),
        other_(rows * cols),
        sum_(rows * cols),
        shadow_(rows * cols),
        swap_(rows * cols),
        top_(cols),
        zeros_(cols) {}

  void clock(const MeshInput& input, MeshOutput& output) override {
    for (std::int64_t col = 0; col < cols_; ++col) {
      top_[col] = top_skew_.pass(col, col, from_real(input.top[col]));
    }
    if (output_stationary_) {
      std::shift_right(other_.begin(), other_.end(), cols_);
      std::ranges::copy(top_, other_.begin());
    }
    // From the bottom up, so that each row takes the sums that the row above made a cycle ago.
    for (std::int64_t row = rows_ - 1; row >= 0; --row) {
      shift_in(from_left_, row, left_skew_.pass(row, row, from_real(input.left[row])));
      shift_in(swap_, row, swap_skew_.pass(row, row, input.swap ? 1 : 0));
      clock_row(row);
    }
    output.sums.resize(cols_);
    for (std::int64_t col = 0; col < cols_; ++col) {
      const std::int64_t row = row_skew_.pass(col, col, input.row);
      Value bottom = sum_[(rows_ - 1) * cols_ + col];
      if (output_stationary_) {
        bottom = row < 0 ? Value{} : shadow_[row * cols_ + col];
      } else if (row >= 0) {
        std::int64_t at = row * cols_ + col;
        for (; input.shifts && at >= cols_; at -= cols_) shadow_[at] = shadow_[at - cols_];
        shadow_[at] = top_[col];
      }
      output.sums[col] = to_real(deskew_.pass(col, cols_ - 1 - col, bottom));
    }
    const bool wanted = output_stationary_ ? input.row >= 0 : input.valid;
    output.valid = valid_.pass(0, valid_delay_, wanted ? 1 : 0) != 0;
    for (Delays<Value>* delays : {&left_skew_, &top_skew_, &deskew_}) delays->clock();
    swap_skew_.clock();
    row_skew_.clock();
    valid_.clock();
  }

  void read_pes(std::vector<PeValues>& pes) const override {
    pes.resize(sum_.size());
    for (std::size_t pe = 0; pe < pes.size(); ++pe) {
      pes[pe] = {to_real(from_left_[pe]), to_real(other_[pe]), to_real(sum_[pe]),
                 to_real(shadow_[pe])};
    }
  }

 private:
  static Value from_real(double value) {
    if constexpr (std::is_same_v<Value, Whole>) {
      return std::isfinite(value) ? static_cast<Whole>(static_cast<std::int64_t>(value)) : 0;
    } else {
      return static_cast<Value>(value);
    }
  }
  static double to_real(Value value) {
    if constexpr (std::is_same_v<Value, Whole>) {
      return static_cast<std::int32_t>(value);
    } else {
      return value;
    }
  }

  template <class Item>
  void shift_in(std::vector<Item>& registers, std::int64_t row, Item value) const {
    Item* const first = registers.data() + row * cols_;
    std::memmove(first + 1, first, (cols_ - 1) * sizeof(Item));
    *first = value;
  }

  void clock_row(std::int64_t row) {
    const std::int64_t first = row * cols_;
    const std::uint8_t* const swaps = swap_.data() + first;
    for (const void* flag = std::memchr(swaps, 1, cols_); flag != nullptr;) {
      const std::int64_t col = static_cast<const std::uint8_t*>(flag) - swaps;
      if (output_stationary_) {
        shadow_[first + col] = std::exchange(sum_[first + col], Value{});
      } else {
        other_[first + col] = shadow_[first + col];
      }
      flag = std::memchr(swaps + col + 1, 1, cols_ - col - 1);
    }
    Value* const sum = sum_.data() + first;
    const Value* const left = from_left_.data() + first;
    const Value* const other = other_.data() + first;
    const std::int64_t cols = cols_;
    if (output_stationary_) {
      for (std::int64_t col = 0; col < cols; ++col) {
        sum[col] = multiply_add(left[col], other[col], sum[col]);
      }
      return;
    }
    const Value* const above = row == 0 ? zeros_.data() : sum - cols;
    for (std::int64_t col = 0; col < cols; ++col) {
      sum[col] = multiply_add(left[col], other[col], above[col]);
    }
  }

  std::int64_t rows_;
  std::int64_t cols_;
  bool output_stationary_;
  std::int64_t valid_delay_;
  Delays<Value> left_skew_;
  Delays<std::uint8_t> swap_skew_;
  Delays<Value> top_skew_;
  Delays<std::int64_t> row_skew_;
  Delays<Value> deskew_;
  Delays<std::uint8_t> valid_;
  // Each PE's registers, row by row.
  std::vector<Value> from_left_;
  std::vector<Value> other_;
  std::vector<Value> sum_;
  std::vector<Value> shadow_;
  std::vector<std::uint8_t> swap_;
  std::vector<Value> top_;
  std::vector<Value> zeros_;
};

}  // namespace

std::unique_ptr<Mesh> make_mesh(std::int64_t rows, std::int64_t cols, bool output_stationary,
                                DType sum_type) {
  if (sum_type == DType::kInt32) {
    return std::make_unique<MeshOf<Whole>>(rows, cols, output_stationary);
  }
  if (sum_type == DType::kFp64) {
    return std::make_unique<MeshOf<double>>(rows, cols, output_stationary);
  }
  return std::make_unique<MeshOf<float>>(rows, cols, output_stationary);
}

}  // namespace archsim::rtl
