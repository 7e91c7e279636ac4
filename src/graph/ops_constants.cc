// Operators that make constants, or work only on them, as exports do to compute shapes.

#include <algorithm>
#include <functional>

#include "base/error.h"
#include "graph/operators.h"

namespace mien::graph {
namespace {

Value constant(Call& call) {
  for (const auto& [name, attribute] : call.node.attributes) {
    if (name == "value" && attribute.array) return Value::of(attribute.array);
    Value list = name.starts_with("value_int") ? Value::list_of(attribute.integers)
                                               : Value::of(attribute.reals, {std::ssize(attribute.reals)});
    if (name == "value_ints" || name == "value_floats") return list;
    if (name == "value_int" || name == "value_float") return call.builder.reshape(list, {});
  }
  fail("the value is missing, or is not made of numbers");
}

Value constant_of_shape(Call& call) {
  const Value fill = call.node.has("value") ? call.builder.reshape(constant(call), {}) : Value::of(0);
  call.builder.charge(element_count(call.raw_input(0).shape()));
  return fill.expanded(call.input(0).integers());
}

Value shape_of(Call& call) {
  const Shape& shape = call.raw_input(0).shape();
  const auto position = [&](std::string_view name, std::int64_t fallback) {
    const std::int64_t axis = call.node.integer(name, fallback);
    return shape.begin() +
           std::clamp<std::int64_t>(axis < 0 ? axis + std::ssize(shape) : axis, 0, std::ssize(shape));
  };
  const auto start = position("start", 0);
  return Value::list_of(Shape(start, std::max(start, position("end", kMaxRank))));
}

Value cast(Call& call) {
  constexpr int kFloat = 1;
  constexpr int kInt32 = 6;
  constexpr int kInt64 = 7;
  constexpr int kDouble = 11;
  Value input = call.input(0);
  const std::int64_t type = call.node.integer("to", 0);
  if (input.constant) call.builder.charge(element_count(input.shape()));
  if (type == kFloat || type == kDouble)
    return input.constant ? Value::of(input.reals(), input.shape()) : input;
  if (!input.constant || (type != kInt32 && type != kInt64))
    fail("a cast to ONNX data type {} is not supported", type);
  return call.builder.reshape(Value::list_of(input.integers()), input.shape());
}

/// The numbers of the call's constant input `index`, repeated to fill `shape`.
std::vector<double> numbers_of(Call& call, std::size_t index, const Shape& shape) {
  const Value value = call.input(index).expanded(shape);
  if (value.constant) call.builder.charge(element_count(value.shape()));
  if (value.constant && value.constant->is_integer) {
    const Shape integers = value.integers();
    return {integers.begin(), integers.end()};
  }
  const std::vector<float> reals = value.reals();
  return {reals.begin(), reals.end()};
}

Value tabulate(Builder& builder, const Shape& shape, bool as_integers,
               const std::function<double(std::int64_t)>& element) {
  check_folded_size(shape);
  builder.charge(element_count(shape));
  auto result = Array::make(shape, as_integers);
  for (std::int64_t index = 0, count = element_count(shape); index < count; ++index)
    result->set(index, element(index));
  return Value::of(result);
}

template <typename Relation>
Value comparison(Call& call) {
  const Shape shape = broadcast_shape(call.raw_input(0).shape(), call.raw_input(1).shape());
  const std::vector<double> a = numbers_of(call, 0, shape);
  const std::vector<double> b = numbers_of(call, 1, shape);
  return tabulate(call.builder, shape, true, [&](std::int64_t i) { return Relation()(a[i], b[i]) ? 1 : 0; });
}

Value where(Call& call) {
  const Shape shape = broadcast_shape(call.raw_input(0).shape(),
                                      broadcast_shape(call.raw_input(1).shape(), call.raw_input(2).shape()));
  const std::vector<double> condition = numbers_of(call, 0, shape);
  const std::vector<double> a = numbers_of(call, 1, shape);
  const std::vector<double> b = numbers_of(call, 2, shape);
  return tabulate(call.builder, shape, call.raw_input(1).constant->is_integer,
                  [&](std::int64_t i) { return condition[i] != 0 ? a[i] : b[i]; });
}

Value range(Call& call) {
  const auto number = [&](std::size_t index) {
    const std::vector<double> numbers = numbers_of(call, index, {});
    if (numbers.size() != 1) fail("input {} must be one number", index + 1);
    return numbers[0];
  };
  const double start = number(0);
  const double step = number(2);
  const double count = std::ceil((number(1) - start) / step);
  if (!(count <= kMaxElements))
    fail("the range from {} to {} in steps of {} is too long", start, number(1), step);
  return tabulate(call.builder, {static_cast<std::int64_t>(std::max(count, 0.))},
                  call.raw_input(0).constant->is_integer,
                  [&](std::int64_t i) { return start + static_cast<double>(i) * step; });
}

}  // namespace

OperatorTable constant_operators() {
  return {
      {"Cast", cast},
      {"Constant", constant},
      {"ConstantOfShape", constant_of_shape},
      {"Equal", comparison<std::equal_to<>>},
      {"Greater", comparison<std::greater<>>},
      {"Less", comparison<std::less<>>},
      {"Range", range},
      {"Shape", shape_of},
      {"Where", where},
  };
}

}  // namespace mien::graph
