#include "frontends/reports/array_views.hpp"

#include <algorithm>

#include "archsim/ops/number_format.hpp"
#include "archsim/support/error.hpp"

namespace archsim {
namespace {

constexpr std::size_t kLargestSideShown = 16;

// The highest-numbered lane first, as Verilog writes a vector.
std::string hex_fields(const std::vector<double>& values, DType type, bool valid = true) {
  std::string text;
  for (std::size_t lane = values.size(); lane-- > 0;) {
    text += fmt::format("_{:0{}x}", valid ? encode(type, values[lane]) : 0, bits_of(type) / 4);
  }
  return text;
}

}  // namespace

void ArrayView::operator()(const rtl::ArrayCycle& cycle) {
  std::ostream& out = *out_;
  const std::size_t rows = cycle.input.left.size();
  const std::size_t cols = cycle.input.top.size();
  if (std::max(rows, cols) > kLargestSideShown) {
    fail("--array-view shows arrays of up to {0} x {0}, not {1} x {2}; use --vcd",
         kLargestSideShown, rows, cols);
  }
  const bool whole = is_integer(cycle.dtype);
  const int width = whole ? 4 : 6;
  const auto text = [&](double value) {
    return whole ? fmt::format("{}", value) : fmt::format("{:.3f}", value);
  };
  out << fmt::format("cycle {}: {}", cycle.cycle, cycle.cause);
  if (cycle.input.row >= 0 && cycle.output_stationary) out << ", reading row " << cycle.input.row;
  out << '\n';
  // Column c loads c cycles late, so the last load ends cols - 1 cycles after it was driven.
  if (cycle.input.row >= 0 && !cycle.output_stationary)
    shadows_until_ = cycle.cycle + std::ssize(cycle.input.top) - 1;
  for (std::size_t pe = 0; pe < cycle.pes.size(); ++pe) {
    const rtl::PeValues& values = cycle.pes[pe];
    out << fmt::format("| {:>{}} x {:>{}} > {:>7} ", text(values.from_left), width,
                       text(values.other), width, text(values.sum));
    if (pe % cols < cols - 1) continue;
    out << '|';
    if (cycle.cycle <= shadows_until_) {
      out << "  shadow";
      for (const rtl::PeValues& each : cycle.pes.subspan(pe + 1 - cols, cols))
        out << fmt::format(" {:>{}}", text(each.shadow), width);
    }
    out << '\n';
  }
  for (std::size_t col = 0; cycle.output.valid && col < cols; ++col) {
    out << fmt::format("{:<{}}{:>7}{}", col == 0 ? "  out" : "", 2 * width + 8,
                       text(cycle.output.sums[col]), col + 1 < cols ? " " : "\n");
  }
  out << '\n';
}

void StimulusWriter::write(const rtl::ArrayCycle& cycle) {
  const rtl::MeshInput& input = cycle.input;
  const DType sum_type = accumulator_of(cycle.dtype);
  if (cycles_++ == 0) {
    parameters_ << fmt::format("// {} operands and {} sums\n", name_of(cycle.dtype),
                               name_of(sum_type));
    parameters_ << fmt::format(
        "localparam ROWS = {};\nlocalparam COLS = {};\nlocalparam OUTPUT_STATIONARY = {:d};\n",
        input.left.size(), input.top.size(), cycle.output_stationary);
    parameters_ << fmt::format("localparam OPERAND_BITS = {};\nlocalparam SUM_BITS = {};\n",
                               bits_of(cycle.dtype), bits_of(sum_type));
  }
  const int flags = (input.row >= 0 ? 4 : 0) + (input.swap ? 2 : 0) + (input.valid ? 1 : 0);
  stimulus_ << fmt::format("{:x}_{:02x}{}{}\n", flags, std::max<std::int64_t>(input.row, 0),
                           hex_fields(input.top, cycle.dtype), hex_fields(input.left, cycle.dtype));
  expected_ << fmt::format("{:d}{}\n", cycle.output.valid,
                           hex_fields(cycle.output.sums, sum_type, cycle.output.valid));
}

void StimulusWriter::finish() { parameters_ << fmt::format("localparam CYCLES = {};\n", cycles_); }

}  // namespace archsim
