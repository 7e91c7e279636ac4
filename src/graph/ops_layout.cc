// Operators that make constants or rearrange elements. Most only change a view.

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "graph/operators.h"

namespace mien::graph {
namespace {

Value integer_list(const Shape& values) {
  return Value::of(std::make_shared<Array>(Array{{std::ssize(values)}, true, {}, values}));
}

Value constant(Call& call) {
  for (const auto& [name, attribute] : call.node.attributes) {
    if (name == "value" && attribute.array) return Value::of(attribute.array);
    Value list = name.starts_with("value_int") ? integer_list(attribute.integers)
                                               : Value::of(attribute.reals, {std::ssize(attribute.reals)});
    if (name == "value_ints" || name == "value_floats") return list;
    if (name == "value_int" || name == "value_float") return call.builder.reshape(list, {});
  }
  fail("the value is missing, or is not made of numbers");
}

Value expanded(const Value& value, const Shape& shape) {
  const Shape full = broadcast_shape(value.shape(), shape);
  if (element_count(full) > element_count(value.shape()) && value.constant) check_folded_size(full);
  return value.with(value.view.broadcast(full));
}

Value constant_of_shape(Call& call) {
  return expanded(call.node.has("value") ? call.builder.reshape(constant(call), {}) : Value::of(0),
                  call.input(0).integers());
}

Value shape_of(Call& call) {
  const Shape& shape = call.unsettled(0).shape();
  const auto position = [&](std::string_view name, std::int64_t fallback) {
    const std::int64_t axis = call.node.integer(name, fallback);
    return shape.begin() +
           std::clamp<std::int64_t>(axis < 0 ? axis + std::ssize(shape) : axis, 0, std::ssize(shape));
  };
  const auto start = position("start", 0);
  return integer_list(Shape(start, std::max(start, position("end", kMaxRank))));
}

Value cast(Call& call) {
  constexpr int kFloat = 1;
  constexpr int kInt32 = 6;
  constexpr int kInt64 = 7;
  constexpr int kDouble = 11;
  Value input = call.input(0);
  const std::int64_t type = call.node.integer("to", 0);
  if (type == kFloat || type == kDouble)
    return input.constant ? Value::of(input.reals(), input.shape()) : input;
  if (!input.constant || (type != kInt32 && type != kInt64))
    fail("a cast to ONNX data type {} is not supported", type);
  return call.builder.reshape(integer_list(input.integers()), input.shape());
}

Value reshape(Call& call) {
  const Value input = call.input(0);
  Shape shape = call.input(1).integers();
  for (int axis = 0; axis < std::min<int>(input.rank(), static_cast<int>(shape.size())); ++axis) {
    if (shape[axis] == 0 && call.node.integer("allowzero", 0) == 0) shape[axis] = input.shape()[axis];
  }
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    *open = element_count(input.shape()) / std::max<std::int64_t>(element_count(shape), 1);
  }
  return call.builder.reshape(input, shape);
}

Value flatten(Call& call) {
  const Value input = call.input(0);
  const Shape& shape = input.shape();
  const std::int64_t axis = call.node.integer("axis", 1);
  const auto middle = shape.begin() + (axis == input.rank() ? axis : call.axis_of(input, axis));
  return call.builder.reshape(input,
                              {element_count({shape.begin(), middle}), element_count({middle, shape.end()})});
}

Value squeeze(Call& call) {
  const Value input = call.input(0);
  Shape shape = input.shape();
  const Shape axes = call.list("axes", 1);
  if (axes.empty()) {
    std::erase(shape, 1);
    call.builder.mixes_samples |= !input.constant;
  }
  for (const std::int64_t axis : axes) shape[call.axis_of(input, axis)] = -1;
  std::erase(shape, -1);
  return call.builder.reshape(input, shape);
}

Value unsqueeze(Call& call) {
  const Value input = call.input(0);
  const Shape axes = call.list("axes", 1);
  Shape shape(input.rank() + axes.size(), -1);
  for (const std::int64_t axis : axes) shape[call.axis_of(input, axis, static_cast<int>(shape.size()))] = 1;
  if (std::ranges::count(shape, -1) != input.rank()) fail("an axis is listed twice");
  auto next = input.shape().begin();
  for (std::int64_t& length : shape) length = length < 0 ? *next++ : length;
  return call.builder.reshape(input, shape);
}

Value transpose(Call& call) {
  const Value input = call.input(0);
  Shape reversed(input.rank());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  const Shape axes = call.node.integers("perm", reversed);
  if (!std::ranges::is_permutation(axes, reversed)) fail("perm does not fit {}", to_text(input.shape()));
  call.builder.mixes_samples |= !input.constant && !axes.empty() && axes[0] != 0;
  return input.with(input.view.permuted(axes));
}

Value slice(Call& call) {
  const Value input = call.input(0);
  const Shape starts = call.list("starts", 1);
  const Shape ends = call.list("ends", 2);
  Shape leading(starts.size());
  std::iota(leading.begin(), leading.end(), 0);
  const Shape axes = call.list("axes", 3, leading);
  const Shape steps = call.list("steps", 4, Shape(starts.size(), 1));
  if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size()) {
    fail("starts, ends, axes and steps differ in length");
  }
  View view = input.view;
  for (std::size_t i = 0; i < starts.size(); ++i) {
    const int axis = call.axis_of(input, axes[i]);
    const std::int64_t length = view.shape[axis];
    const std::int64_t step = steps[i];
    if (step == 0) fail("a step is zero");
    const std::int64_t lowest = step > 0 ? 0 : -1;
    const auto position = [&](std::int64_t index) {
      return std::clamp(index < 0 ? index + length : index, lowest, length + lowest);
    };
    const std::int64_t start = position(starts[i]);
    const std::int64_t span = step > 0 ? position(ends[i]) - start : start - position(ends[i]);
    view =
        span > 0 ? view.sliced(axis, start, divide_up(span, std::abs(step)), step) : view.sliced(axis, 0, 0);
  }
  return input.with(view);
}

Value split(Call& call) {
  const Value input = call.input(0);
  const int axis = call.axis_of(input, call.node.integer("axis", 0));
  const std::int64_t total = input.shape()[axis];
  const auto count = std::ssize(call.node.outputs);
  Shape even(count, divide_up<std::int64_t>(total, count));
  even.back() = total - even[0] * (count - 1);
  const Shape lengths = call.list("split", 1, even);
  if (std::ssize(lengths) != count) fail("there are {} lengths for {} outputs", lengths.size(), count);
  std::int64_t start = 0;
  for (const std::int64_t length : lengths) {
    if (length < 0 || length > total - start) fail("the parts do not fit an axis of {}", total);
    call.later_outputs.push_back(input.with(input.view.sliced(axis, start, length)));
    start += length;
  }
  Value first = call.later_outputs.front();
  call.later_outputs.erase(call.later_outputs.begin());
  return first;
}

Value join(Builder& builder, const std::vector<Value>& values, int axis) {
  Shape shape = values[0].shape();
  shape[axis] = 0;
  std::vector<Builder::Part> parts;
  for (const Value& value : values) {
    Shape others = value.shape();
    if (others.size() == shape.size()) others[axis] = shape[axis];
    if (others != shape)
      fail("{} cannot be joined to {}", to_text(value.shape()), to_text(values[0].shape()));
    parts.push_back({value, Shape(shape.size())});
    parts.back().start[axis] = shape[axis];
    shape[axis] += value.shape()[axis];
  }
  return builder.assemble(shape, parts, false);
}

Value concat(Call& call) {
  std::vector<Value> values = {call.input(0)};
  for (std::size_t i = 1; i < call.inputs.size(); ++i) values.push_back(call.input(i));
  int axis = 0;
  for (const Value& value : values)
    axis = call.axis_of(value, call.node.integer("axis", 0), values[0].rank());
  return join(call.builder, values, axis);
}

Value gather(Call& call) {
  const Value input = call.input(0);
  const Value indices = call.input(1);
  const int axis = call.axis_of(input, call.node.integer("axis", 0));
  const std::int64_t length = input.shape()[axis];
  if (element_count(indices.shape()) > static_cast<std::int64_t>(kMaxNodes))
    fail("there are too many indices");
  std::vector<Value> picked;
  for (const std::int64_t index : indices.integers()) {
    if (index < -length || index >= length) fail("the index {} is outside an axis of {}", index, length);
    picked.push_back(input.with(input.view.sliced(axis, index < 0 ? index + length : index, 1)));
  }
  if (picked.empty()) fail("there are no indices");
  Shape shape = input.shape();
  shape.insert(shape.erase(shape.begin() + axis), indices.shape().begin(), indices.shape().end());
  return call.builder.reshape(picked.size() == 1 ? picked[0] : join(call.builder, picked, axis), shape);
}

Value pad(Call& call) {
  Value input = call.input(0);
  const Shape pads = call.list("pads", 1);
  const std::vector<float> fill =
      call.has(2) ? call.input(2).reals() : std::vector{call.node.real("value", 0)};
  if (std::ssize(pads) != 2 * std::int64_t{input.rank()} || call.has(3)) fail("every axis needs two pads");
  if (std::ranges::count(pads, 0) == std::ssize(pads)) return input;
  if (call.node.text("mode", "constant") != "constant" || std::ranges::count(fill, 0.F) != std::ssize(fill) ||
      std::ranges::min(pads) < 0) {
    fail("only padding with zeros is supported");
  }
  Shape shape = input.shape();
  for (int axis = 0; axis < input.rank(); ++axis) shape[axis] += pads[axis] + pads[axis + input.rank()];
  call.builder.mixes_samples |= !input.constant && shape[0] != input.shape()[0];
  return call.builder.assemble(shape, {{input, Shape(pads.begin(), pads.begin() + input.rank())}}, true);
}

Value identity(Call& call) { return call.unsettled(0); }

Value dropout(Call& call) {
  if (call.has(2) && call.input(2).integers() != Shape{0}) fail("training mode is not supported");
  return identity(call);
}

}  // namespace

OperatorTable layout_operators() {
  return {
      {"Cast", cast},
      {"Concat", concat},
      {"Constant", constant},
      {"ConstantOfShape", constant_of_shape},
      {"Dropout", dropout},
      {"Expand", [](Call& call) { return expanded(call.input(0), call.input(1).integers()); }},
      {"Flatten", flatten},
      {"Gather", gather},
      {"Identity", identity},
      {"Pad", pad},
      {"Reshape", reshape},
      {"Shape", shape_of},
      {"Slice", slice},
      {"Split", split},
      {"Squeeze", squeeze},
      {"Transpose", transpose},
      {"Unsqueeze", unsqueeze},
  };
}

}  // namespace mien::graph
