// Elementwise arithmetic, activations, normalisation and reductions.

#include <numeric>

#include "base/error.h"
#include "graph/fusion.h"
#include "graph/operators.h"

namespace mien::graph {
namespace {

template <Op kOp>
Value unary(Call& call) {
  const Value input = call.input(0);
  return call.builder.elementwise(kOp, input, input);
}

/// Takes any number of inputs, as Sum, Max and Min do.
template <Op kOp>
Value binary(Call& call) {
  Value result = call.unsettled(0);
  for (std::size_t i = 1; i < call.inputs.size(); ++i)
    result = combine(call.builder, kOp, result, call.unsettled(i));
  return result;
}

Value clip(Call& call) {
  const auto limit = [&](std::string_view attribute, std::size_t index, float fallback) {
    if (!call.has(index)) return call.node.real(attribute, fallback);
    const std::vector<float> values = call.input(index).reals();
    if (values.size() != 1) fail("the {} must be one number", attribute);
    return values[0];
  };
  return bound(call.builder, call.input(0), {limit("min", 1, -INFINITY), limit("max", 2, INFINITY)});
}

Value hard_sigmoid(Builder& builder, const Value& input, float alpha, float beta) {
  const Value scaled = combine(builder, Op::kMul, input, Value::of(alpha));
  return bound(builder, combine(builder, Op::kAdd, scaled, Value::of(beta)), {0, 1});
}

/// For operators that read their input twice, so that nothing may change the step behind it.
Value closed_input(Call& call) {
  const Value input = call.input(0);
  return input.with(input.view);
}

Value hard_swish(Call& call) {
  const Value input = closed_input(call);
  return call.builder.elementwise(Op::kMul, input, hard_sigmoid(call.builder, input, 1.F / 6, 0.5F));
}

Value batch_normalization(Call& call) {
  const Value& input = call.unsettled(0);
  if (input.rank() < 2) fail("the input has no channels");
  if (call.node.integer("training_mode", 0) != 0) fail("training mode is not supported");
  const std::int64_t channels = input.shape()[1];
  const auto parameter = [&](std::size_t index) {
    std::vector<float> values = call.input(index).reals();
    if (std::ssize(values) != channels)
      fail("there are {} parameters for {} channels", values.size(), channels);
    return values;
  };
  std::vector<float> scale = parameter(1);
  std::vector<float> bias = parameter(2);
  const std::vector<float> mean = parameter(3);
  const std::vector<float> variance = parameter(4);
  const float epsilon = call.node.real("epsilon", 1e-5F);
  for (std::int64_t c = 0; c < channels; ++c) {
    scale[c] /= std::sqrt(variance[c] + epsilon);
    bias[c] -= mean[c] * scale[c];
  }
  Shape shape(input.rank() - 1, 1);
  shape[0] = channels;
  const Value scaled = combine(call.builder, Op::kMul, input, Value::of(scale, shape));
  return combine(call.builder, Op::kAdd, scaled, Value::of(bias, shape));
}

/// Combines along `axes`, which stay in the result with length 1.
Value reduce(Builder& builder, Op op, const Value& input, const std::vector<int>& axes) {
  if (element_count(input.shape()) == 0) fail("the input has no elements");
  Reduce step{.op = op, .first = builder.readable(input)};
  step.along = {step.first.tensor, Shape(input.rank(), 1), step.first.strides};
  for (const int axis : axes) {
    step.along.shape[axis] = input.shape()[axis];
    step.first.shape[axis] = 1;
  }
  step.out = View::row_major(builder.add_tensor(Role::kActivation, element_count(step.first.shape)),
                             step.first.shape);
  return builder.add_step(step, step.out);
}

enum class Reduction { kSum, kMean, kMax, kL2 };

template <Reduction kKind>
Value reduction(Call& call) {
  Builder& builder = call.builder;
  Value input = call.input(0);
  Shape listed = call.list("axes", 1);
  if (listed.empty()) {
    if (call.node.integer("noop_with_empty_axes", 0) != 0) return input;
    listed.resize(input.rank());
    std::iota(listed.begin(), listed.end(), 0);
  }
  std::vector<int> axes;
  for (const std::int64_t axis : listed) axes.push_back(call.axis_of(input, axis));

  if (kKind == Reduction::kL2) input = builder.elementwise(Op::kMul, input, input);
  Value result = reduce(builder, kKind == Reduction::kMax ? Op::kMax : Op::kAdd, input, axes);
  if (kKind == Reduction::kL2) result = builder.elementwise(Op::kSqrt, result, result);
  if (kKind == Reduction::kMean) {
    const std::int64_t terms = element_count(input.shape()) / element_count(result.shape());
    result = builder.elementwise(Op::kDiv, result, Value::of(static_cast<float>(terms)));
  }
  if (call.node.integer("keepdims", 1) != 0) return result;
  Shape shape = input.shape();
  for (const int axis : axes) shape[axis] = -1;
  std::erase(shape, -1);
  return builder.reshape(result, shape);
}

Value softmax(Call& call) {
  Builder& builder = call.builder;
  const Value input = call.input(0);
  const bool one_axis = call.opset >= 13;  // Earlier opsets take every axis from the named one on.
  const int first = call.axis_of(input, call.node.integer("axis", one_axis ? -1 : 1));
  std::vector<int> axes(one_axis ? 1 : input.rank() - first);
  std::iota(axes.begin(), axes.end(), first);
  const Value shifted = builder.elementwise(Op::kSub, input, reduce(builder, Op::kMax, input, axes));
  const Value powers = builder.elementwise(Op::kExp, shifted, shifted);
  return builder.elementwise(Op::kDiv, powers, reduce(builder, Op::kAdd, powers, axes));
}

}  // namespace

OperatorTable arithmetic_operators() {
  return {
      {"Abs", unary<Op::kAbs>},
      {"Add", binary<Op::kAdd>},
      {"BatchNormalization", batch_normalization},
      {"Ceil", unary<Op::kCeil>},
      {"Clip", clip},
      {"Div", binary<Op::kDiv>},
      {"Erf", unary<Op::kErf>},
      {"Exp", unary<Op::kExp>},
      {"Floor", unary<Op::kFloor>},
      {"HardSigmoid",
       [](Call& call) {
         return hard_sigmoid(call.builder, call.input(0), call.node.real("alpha", 0.2F),
                             call.node.real("beta", 0.5F));
       }},
      {"HardSwish", hard_swish},
      {"LeakyRelu",
       [](Call& call) {
         return combine(call.builder, Op::kPRelu, call.input(0), Value::of(call.node.real("alpha", 0.01F)));
       }},
      {"Log", unary<Op::kLog>},
      {"Max", binary<Op::kMax>},
      {"Min", binary<Op::kMin>},
      {"Mul", binary<Op::kMul>},
      {"Neg", [](Call& call) { return combine(call.builder, Op::kMul, call.input(0), Value::of(-1)); }},
      {"Pow", binary<Op::kPow>},
      {"PRelu", binary<Op::kPRelu>},
      {"ReduceL2", reduction<Reduction::kL2>},
      {"ReduceMax", reduction<Reduction::kMax>},
      {"ReduceMean", reduction<Reduction::kMean>},
      {"ReduceSum", reduction<Reduction::kSum>},
      {"Relu", [](Call& call) { return bound(call.builder, call.input(0), {.low = 0}); }},
      {"Sigmoid", unary<Op::kSigmoid>},
      {"Softmax", softmax},
      {"Sqrt", unary<Op::kSqrt>},
      {"Sub", binary<Op::kSub>},
      {"Sum", binary<Op::kAdd>},
      {"Tanh", unary<Op::kTanh>},
  };
}

}  // namespace mien::graph
