#include "frontends/importers/networks/onnx/layout.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "archsim/ops/sizes.hpp"
#include "archsim/support/error.hpp"
#include "archsim/support/math.hpp"

namespace archsim::onnx {
namespace {

// Elements of a tensor, picked at even steps along each axis.
struct View {
  Shape shape;
  Shape steps = {};
  std::int64_t first = 0;

  explicit View(Shape whole) : shape(std::move(whole)) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      steps.push_back(elements_from(shape, axis + 1));
  }

  [[nodiscard]] std::int64_t source_of(std::int64_t index) const {
    std::int64_t source = first;
    for (std::size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) {
      source += index % shape[axis] * steps[axis];
    }
    return source;
  }

  [[nodiscard]] Value of(const Value& whole) const {
    check_shape(shape);
    Value part{whole.type, shape};
    if (!whole.numbers || elements_in(shape) > kMaxNumbers) return part;
    Numbers& numbers = part.numbers.emplace(elements_in(shape));
    for (std::int64_t at = 0; at < std::ssize(numbers); ++at) {
      numbers[at] = whole.numbers->at(source_of(at));
    }
    return part;
  }
};

Shape new_shape(const Call& call) {
  const Shape& input = call.shape(0);
  Shape shape = call.integers("shape", 1);
  for (std::size_t axis = 0; axis < std::min(shape.size(), input.size()); ++axis) {
    if (shape[axis] == 0 && !call.flag("allowzero")) shape[axis] = input[axis];
  }
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    check_shape(shape);
    *open = call.elements(0) / std::max<std::int64_t>(1, elements_in(shape));
  }
  check_shape(shape);
  if (elements_in(shape) != call.elements(0)) {
    fail("it cannot reshape ({}) to ({}); the model may have been exported for other sizes",
         fmt::join(input, ", "), fmt::join(shape, ", "));
  }
  return shape;
}

Shape squeezed(const Call& call) {
  const Shape& input = call.shape(0);
  const Shape axes = call.integers("axes", 1);
  std::vector<bool> named(input.size(), axes.empty());
  for (const std::int64_t axis : axes) named[axis_among(axis, input.size())] = true;
  Shape shape;
  for (std::size_t axis = 0; axis < input.size(); ++axis) {
    if (!named[axis] || input[axis] != 1) shape.push_back(input[axis]);
  }
  return shape;
}

Shape unsqueezed(const Call& call) {
  Shape shape = call.shape(0);
  Shape axes = call.integers("axes", 1);
  if (std::ssize(axes) > kMaxAxes) check_shape(axes);
  for (std::int64_t& axis : axes) axis = axis_among(axis, shape.size() + axes.size());
  std::ranges::sort(axes);
  for (const std::int64_t axis : axes)
    shape.insert(shape.begin() + std::min<std::int64_t>(axis, std::ssize(shape)), 1);
  return shape;
}

View broadcast_view(const Shape& from, const Shape& to) {
  Shape padded(to.size() - from.size(), 1);
  padded.insert(padded.end(), from.begin(), from.end());
  View view(padded);
  for (std::size_t axis = 0; axis < to.size(); ++axis) {
    if (padded[axis] == 1) view.steps[axis] = 0;
  }
  view.shape = to;
  return view;
}

View transposed_view(const Call& call) {
  const View input(call.shape(0));
  View view(Shape{});
  for (const std::size_t axis : permutation_of(call)) {
    view.shape.push_back(input.shape[axis]);
    view.steps.push_back(input.steps[axis]);
  }
  return view;
}

View sliced_view(const Call& call) {
  const Shape starts = call.integers("starts", 1);
  const Shape ends = call.integers("ends", 2);
  Shape axes = call.integers("axes", 3);
  Shape steps = call.integers("steps", 4);
  if (axes.empty()) {
    axes.resize(starts.size());
    std::iota(axes.begin(), axes.end(), 0);
  }
  if (steps.empty()) steps.assign(starts.size(), 1);
  if (ends.size() != starts.size() || axes.size() != starts.size() ||
      steps.size() != starts.size() || std::ranges::count(steps, 0) > 0) {
    fail("it needs an end, an axis and a step other than 0 for each start");
  }
  View view(call.shape(0));
  for (std::size_t at = 0; at < starts.size(); ++at) {
    const std::size_t axis = axis_among(axes[at], view.shape.size());
    const std::int64_t size = view.shape[axis];
    const std::int64_t step = steps[at];
    const auto bound = [&](std::int64_t index) {
      const std::int64_t shift = step < 0 ? -1 : 0;
      return std::clamp(index < 0 ? index + size : index, shift, size + shift);
    };
    const std::int64_t length = (bound(ends[at]) - bound(starts[at])) * (step < 0 ? -1 : 1);
    view.shape[axis] = ceil_div(std::max<std::int64_t>(0, length), std::abs(step));
    view.first += bound(starts[at]) * view.steps[axis];
    if (view.shape[axis] > 1) view.steps[axis] *= step;
  }
  return view;
}

// Appends row `row` of `from`, whose rows have `length` elements.
void append_row(Numbers& to, const Numbers& from, std::int64_t row, std::int64_t length) {
  to.insert(to.end(), from.begin() + row * length, from.begin() + (row + 1) * length);
}

}  // namespace

std::vector<Value> reshaped(const Call& call) {
  Value result = call.value(0);
  if (call.type == "Reshape") result.shape = new_shape(call);
  if (call.type == "Squeeze") result.shape = squeezed(call);
  if (call.type == "Unsqueeze") result.shape = unsqueezed(call);
  if (call.type == "Flatten") {
    const Shape& input = call.shape(0);
    const std::size_t axis =
        call.integer("axis", 1) == std::ssize(input) ? input.size() : call.axis(1);
    result.shape = {elements_along(input, 0, axis), elements_from(input, axis)};
  }
  return {result};
}

std::vector<std::size_t> permutation_of(const Call& call) {
  const std::size_t axes = call.shape(0).size();
  std::vector<std::size_t> reversed(axes);
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  std::vector<std::size_t> order;
  for (const std::int64_t axis : call.integers("perm")) order.push_back(axis_among(axis, axes));
  if (order.empty()) return reversed;
  if (!std::ranges::is_permutation(order, reversed))
    fail("its perm must name each of {} axes once", axes);
  return order;
}

std::optional<Numbers> broadcast_numbers(const Value& value, const Shape& shape) {
  if (!value.shape || !value.numbers) return {};
  return broadcast_view(*value.shape, shape).of(value).numbers;
}

std::vector<Value> expanded(const Call& call) {
  const Shape shape = broadcast(call.shape(0), call.integers("shape", 1));
  return {broadcast_view(call.shape(0), shape).of(call.value(0))};
}

std::vector<Value> transposed(const Call& call) {
  return {transposed_view(call).of(call.value(0))};
}

std::vector<Value> sliced(const Call& call) { return {sliced_view(call).of(call.value(0))}; }

std::int64_t broadcast_index(const Shape& from, const Shape& to, std::int64_t index) {
  return broadcast_view(from, to).source_of(index);
}

std::int64_t source_index(const Call& call, std::int64_t index) {
  if (call.type == "Expand") return broadcast_index(call.shape(0), shape_of(call.result()), index);
  return (call.type == "Slice" ? sliced_view(call) : transposed_view(call)).source_of(index);
}

std::vector<Value> split_up(const Call& call) {
  View view(call.shape(0));
  const std::size_t axis = call.axis(0);
  std::int64_t left = view.shape[axis];
  const std::int64_t count = std::ssize(call.results);
  Shape sizes = call.integers("split", 1);
  if (sizes.empty() && count > 0) sizes.assign(count, ceil_div(left, count));
  if (std::ssize(sizes) != count) fail("it has {} sizes for {} results", sizes.size(), count);
  std::vector<Value> parts;
  for (const std::int64_t size : sizes) {
    view.shape[axis] = std::min(size, left);
    parts.push_back(view.of(call.value(0)));
    view.first += view.shape[axis] * view.steps[axis];
    left -= view.shape[axis];
  }
  return parts;
}

std::vector<Value> concatenated(const Call& call) {
  // With new_axis it stacks its inputs.
  const bool stacks = call.flag("new_axis");
  const std::size_t axis =
      axis_among(call.integer("axis", 1), call.shape(0).size() + (stacks ? 1 : 0));
  const auto part_of = [&](int input) {
    Shape part = call.shape(input, stacks ? axis : axis + 1);
    if (stacks) part.insert(part.begin() + axis, 1);
    return part;
  };
  Shape shape = part_of(0);
  shape[axis] = 0;
  bool all_known = true;
  for (int input = 0; input < call.input_count(); ++input) {
    Shape part = part_of(input);
    shape[axis] += part[axis];
    part[axis] = shape[axis];
    if (part != shape) fail("its inputs differ in more than axis {}", axis);
    check_shape(shape);
    all_known = all_known && call.value(input).numbers;
  }
  Value result{call.value(0).type, shape};
  if (!all_known || elements_in(shape) > kMaxNumbers) return {result};
  Numbers& numbers = result.numbers.emplace();
  for (std::int64_t row = 0; std::ssize(numbers) < elements_in(shape); ++row) {
    for (int input = 0; input < call.input_count(); ++input) {
      append_row(numbers, call.numbers(input), row, elements_from(part_of(input), axis));
    }
  }
  return {result};
}

std::vector<Value> gathered(const Call& call) {
  const Shape& data = call.shape(0);
  const std::size_t axis = call.axis(0);
  Shape shape = data;
  shape.insert(shape.erase(shape.begin() + axis), call.shape(1).begin(), call.shape(1).end());
  check_shape(shape);
  Value result{call.value(0).type, shape};
  if (!call.value(0).numbers || !call.value(1).numbers || elements_in(shape) > kMaxNumbers)
    return {result};
  Numbers& numbers = result.numbers.emplace();
  for (std::int64_t outer = 0; std::ssize(numbers) < elements_in(shape); ++outer) {
    for (const double index : call.numbers(1)) {
      const std::int64_t row = whole_number(index) + (index < 0 ? data[axis] : 0);
      if (row < 0 || row >= data[axis]) fail("it takes element {} of {}", index, data[axis]);
      append_row(numbers, call.numbers(0), outer * data[axis] + row, elements_from(data, axis + 1));
    }
  }
  return {result};
}

}  // namespace archsim::onnx
