#include "rtl_models/tpu/sequencer.hpp"

#include <algorithm>

#include "core/models/tpu/traffic.hpp"

namespace archsim::rtl {

void Sequencer::collect(const MeshOutput& output) {
  if (output.valid) {
    Harvest& harvest = *harvests_.front();
    const Tile& tile = harvest.into.tile;
    const std::int64_t vector = harvest.vectors_seen++;
    // With inputs stationary a vector is a column of C; otherwise it is a row, or one past the
    // tile.
    if (inputs_stationary()) {
      for (std::int64_t row = 0; row < tile.rows; ++row) {
        harvest.sums[row * tile.cols + vector] = output.sums[row];
      }
    } else if (vector < tile.rows) {
      std::copy_n(output.sums.begin(), tile.cols, harvest.sums.begin() + vector * tile.cols);
    }
    if (harvest.vectors_seen == harvest.vectors_due) {
      *harvest.done = true;
      harvests_.pop_front();
      if (config_.output_stationary()) --drains_started_;
    }
  }
  start_waiting();
}

bool Sequencer::takes_weights() const {
  return !shifting() && waiting_.empty() && (config_.overlap || !draining());
}

Done Sequencer::read_weights(const TileRef& stationary) {
  shadow_loaded_ = true;
  return shift_.emplace(Shift{stationary, not_done()}).done;
}

bool Sequencer::takes_pass() const {
  return std::ranges::none_of(waiting_, [](const auto& command) { return command.has_value(); });
}

Done Sequencer::pass(const TileRef& a, const TileRef& b, const std::shared_ptr<Harvest>& harvest) {
  if (harvest) {
    harvest->vectors_due = inputs_stationary() ? b.tile.cols : a.tile.rows;
    harvests_.push_back(harvest);
  }
  Done done = not_done();
  waiting_.emplace_back(Pass{a, b, done, std::exchange(shadow_loaded_, false)});
  start_waiting();
  return done;
}

void Sequencer::drain(const std::shared_ptr<Harvest>& harvest) {
  harvest->vectors_due = config_.rows;
  harvests_.push_back(harvest);
  waiting_.emplace_back();
  start_waiting();
}

void Sequencer::start_waiting() {
  for (; !running_ && !waiting_.empty(); waiting_.pop_front()) {
    if (waiting_.front()) {
      if (shifting() || (!config_.overlap && drains_started_ > 0)) return;
      running_ = std::move(waiting_.front());
      continue;
    }
    if (shadow_busy_ > 0) return;
    wave_starts_ = true;
    shadow_busy_ = config_.rows;
    waves_.push_back(0);
    ++drains_started_;
  }
}

void Sequencer::drive(MeshInput& input) {
  input.left.assign(config_.rows, 0);
  input.top.assign(config_.cols, 0);
  input.valid = false;
  input.swap = std::exchange(wave_starts_, false);
  input.row = -1;
  if (shift_) drive_shift(*shift_, input);
  if (running_) drive_pass(*running_, input);

  if (!waves_.empty() && waves_.front() >= config_.rows - 1) {
    input.row = waves_.front() - (config_.rows - 1);
  }
  for (std::int64_t& age : waves_) ++age;
  if (!waves_.empty() && input.row == config_.rows - 1) waves_.pop_front();
  if (shadow_busy_ > 0) --shadow_busy_;
}

// Row r of the array holds k = r of the stationary tile. Rows that shift down enter last first.
void Sequencer::drive_shift(Shift& shift, MeshInput& input) {
  const Tile& tile = shift.tile.tile;
  const bool turned = inputs_stationary();
  input.row = shift.row;
  const std::int64_t k = input.shifts ? config_.rows - 1 - shift.row : shift.row;
  for (std::int64_t col = 0;
       k < (turned ? tile.cols : tile.rows) && col < (turned ? tile.rows : tile.cols); ++col) {
    input.top[col] = turned ? shift.tile.get(col, k) : shift.tile.get(k, col);
    ++shift.read;
  }
  if (++shift.row < config_.rows) return;
  count_entered(shift.tile, shift.read);
  *shift.done = true;
  shift_.reset();
}

void Sequencer::drive_pass(Pass& pass, MeshInput& input) {
  const std::int64_t m = pass.a.tile.rows;
  const std::int64_t k = pass.a.tile.cols;
  const std::int64_t n = pass.b.tile.cols;
  const std::int64_t beat = pass.beat++;
  std::int64_t length = m;
  if (config_.output_stationary()) {
    length = k;
    for (std::int64_t row = 0; row < m; ++row, ++pass.a_read) {
      input.left[row] = pass.a.get(row, beat);
    }
    for (std::int64_t col = 0; col < n; ++col, ++pass.b_read) {
      input.top[col] = pass.b.get(beat, col);
    }
    result_.macs += m * n;
  } else if (inputs_stationary()) {
    length = n;
    for (std::int64_t row = 0; row < k; ++row, ++pass.b_read) {
      input.left[row] = pass.b.get(row, beat);
    }
    result_.macs += m * k;
  } else {
    for (std::int64_t pe = 0; pe < k; ++pe, ++pass.a_read) {
      input.left[pe] = pass.a.get(beat, pe);
    }
    result_.macs += k * n;
  }
  input.valid = !config_.output_stationary();
  input.swap = input.swap || (pass.swaps && beat == 0);
  if (pass.beat < length) return;
  count_entered(pass.a, pass.a_read);
  count_entered(pass.b, pass.b_read);
  *pass.done = true;
  running_.reset();
}

void Sequencer::count_entered(const TileRef& tile, std::int64_t elements) {
  tile.count(result_, tile.level, false, elements);
  tile.count(result_, tpu::kArrayLevel, false, elements);
}

}  // namespace archsim::rtl
