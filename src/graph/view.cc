#include "graph/view.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.h"

namespace mien::graph {

std::int64_t element_count(const Shape& shape) {
  if (shape.size() > kMaxRank) fail("a tensor has {} axes; the limit is {}", shape.size(), kMaxRank);
  std::int64_t bound = 1;
  for (const std::int64_t length : shape) {
    if (length < 0) fail("a tensor has the impossible shape {}", to_text(shape));
    if (length > kMaxElements / bound) {
      fail("a tensor of {} is too large; the limit is {} elements", to_text(shape), kMaxElements);
    }
    bound *= std::max<std::int64_t>(length, 1);
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : bound;
}

std::string to_text(const Shape& shape) {
  if (shape.size() > kMaxRank) return fmt::format("{} axes", shape.size());
  return shape.empty() ? "a scalar" : fmt::format("{}", fmt::join(shape, "x"));
}

Shape broadcast_shape(const Shape& a, const Shape& b) {
  Shape result = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  for (std::size_t axis = 0; axis < shorter.size(); ++axis) {
    std::int64_t& length = result[result.size() - shorter.size() + axis];
    if (length == 1) length = shorter[axis];
    if (shorter[axis] != 1 && shorter[axis] != length) {
      fail("the shapes {} and {} do not fit together", to_text(a), to_text(b));
    }
  }
  return result;
}

View View::row_major(int tensor, const Shape& shape) {
  element_count(shape);
  View view{tensor, shape, Shape(shape.size(), 1)};
  for (int axis = view.rank() - 1; axis > 0; --axis)
    view.strides[axis - 1] = view.strides[axis] * shape[axis];
  return view;
}

bool View::same_layout(const View& other) const {
  if (shape != other.shape || offset != other.offset) return false;
  for (int axis = 0; axis < rank(); ++axis) {
    if (shape[axis] > 1 && strides[axis] != other.strides[axis]) return false;
  }
  return true;
}

View View::permuted(const Shape& axes) const {
  View result = *this;
  for (int axis = 0; axis < rank(); ++axis) {
    result.shape[axis] = shape[axes[axis]];
    result.strides[axis] = strides[axes[axis]];
  }
  return result;
}

View View::sliced(int axis, std::int64_t start, std::int64_t length, std::int64_t step) const {
  View result = *this;
  result.offset += start * strides[axis];
  result.shape[axis] = length;
  if (length > 1) result.strides[axis] *= step;
  return result;
}

View View::broadcast(const Shape& to) const {
  if (broadcast_shape(shape, to) != to) fail("the shape {} does not fit {}", to_text(shape), to_text(to));
  View result{tensor, to, Shape(to.size(), 0), offset};
  for (int axis = 0; axis < rank(); ++axis) {
    if (shape[axis] != 1) result.strides[to.size() - shape.size() + axis] = strides[axis];
  }
  return result;
}

std::optional<View> View::reshaped(const Shape& to) const {
  if (element_count(to) != element_count(shape)) {
    fail("{} cannot be reshaped to {}", to_text(shape), to_text(to));
  }
  View result = row_major(tensor, to);
  result.offset = offset;
  if (element_count(to) == 0) return result;

  // From the last axis on, each new axis takes its elements from a run that is evenly spaced in memory.
  int source = rank() - 1;
  std::int64_t run = 1;
  std::int64_t stride = 1;
  for (int axis = result.rank() - 1; axis >= 0; --axis) {
    for (; run % to[axis] != 0; --source) {
      if (shape[source] == 1) continue;
      if (run == 1) stride = strides[source];
      if (strides[source] != stride * run) return std::nullopt;
      run *= shape[source];
    }
    result.strides[axis] = stride;
    stride *= to[axis];
    run /= to[axis];
  }
  return result;
}

}  // namespace mien::graph
