#include "graph/fusion.h"

#include <algorithm>
#include <cmath>

namespace mien::graph {
namespace {

/// The numbers of `constant`, if it has one for each channel (axis 1) of `value`, or one for all.
std::optional<std::vector<float>> per_channel(const Value& value, const Value& constant) {
  if (!constant.constant || value.rank() < 2) return std::nullopt;
  if (broadcast_shape(value.shape(), constant.shape()) != value.shape()) return std::nullopt;
  View view = constant.view.broadcast(value.shape());
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (axis == 1) continue;
    if (view.shape[axis] > 1 && view.strides[axis] != 0) return std::nullopt;
    view.shape[axis] = 1;
  }
  std::vector<float> numbers = constant.with(view).reals();
  if (!std::ranges::all_of(numbers, [](float number) { return std::isfinite(number); })) return std::nullopt;
  return numbers;
}

/// Makes `scaled * x + bias` include `op` with one operand for each channel; `scaled` has channels innermost.
bool fold(Op op, const std::vector<float>& operands, std::vector<float>& scaled, std::vector<float>& bias) {
  const bool scales = op == Op::kMul || (op == Op::kDiv && std::ranges::count(operands, 0.F) == 0);
  if (!scales && op != Op::kAdd && op != Op::kSub) return false;
  for (std::size_t c = 0; c < bias.size(); ++c) bias[c] = apply(op, bias[c], operands[c]);
  for (std::size_t i = 0; scales && i < scaled.size(); ++i) {
    scaled[i] = apply(op, scaled[i], operands[i % operands.size()]);
  }
  return true;
}

bool has_activation(const Conv& conv) { return !conv.slopes.empty() || conv.bounds != Bounds{}; }

std::optional<Value> fuse_constant(Builder& builder, Op op, const Value& value, const Value& constant) {
  Conv* conv = builder.open_step<Conv>(value);
  const bool is_raw_input = !value.constant && value.view.tensor == Program::kInputTensor &&
                            value.rank() == 4 && value.shape()[1] <= Source::kMaxChannels;
  if (conv == nullptr && !is_raw_input) return std::nullopt;
  const auto operands = per_channel(value, constant);
  if (!operands) return std::nullopt;

  Value result = value;
  if (is_raw_input) {
    if (!result.pending)
      result.pending = {std::vector(operands->size(), 1.F), std::vector(operands->size(), 0.F)};
    if (!fold(op, *operands, result.pending->scale, result.pending->bias)) return std::nullopt;
    return result;
  }
  if (has_activation(*conv)) return std::nullopt;
  if (op == Op::kPRelu) {
    conv->slopes = *operands;
  } else if (conv->residual >= 0 || !fold(op, *operands, conv->weights, conv->bias)) {
    return std::nullopt;
  }
  return result;
}

std::optional<Value> fuse_residual(Builder& builder, const Value& value, const Value& other) {
  if (value.shape() != other.shape() || !builder.map_in_place(other)) return std::nullopt;
  int* residual = nullptr;
  if (auto* conv = builder.open_step<Conv>(value); conv != nullptr && !has_activation(*conv)) {
    residual = &conv->residual;
  } else if (auto* resize = builder.open_step<Resize>(value)) {
    residual = &resize->residual;
  }
  if (residual == nullptr || *residual >= 0) return std::nullopt;
  const auto& steps = builder.program.steps;
  const auto writes_other = [&](const Step& step) { return output_of(step) == other.view.tensor; };
  if (std::any_of(steps.begin() + value.open_step, steps.end(), writes_other)) return std::nullopt;
  *residual = other.view.tensor;
  return value;
}

}  // namespace

Value combine(Builder& builder, Op op, const Value& a, const Value& b) {
  std::optional<Value> fused = fuse_constant(builder, op, a, b);
  if (!fused && (op == Op::kAdd || op == Op::kMul)) fused = fuse_constant(builder, op, b, a);
  if (!fused && op == Op::kAdd) fused = fuse_residual(builder, a, b);
  if (!fused && op == Op::kAdd) fused = fuse_residual(builder, b, a);
  return fused ? *fused : builder.elementwise(op, a, b);
}

Value bound(Builder& builder, const Value& value, Bounds bounds) {
  Bounds* earlier = nullptr;
  if (auto* conv = builder.open_step<Conv>(value)) earlier = &conv->bounds;
  if (auto* elementwise = builder.open_step<Elementwise>(value)) earlier = &elementwise->bounds;
  if (earlier == nullptr) return builder.elementwise(Op::kCopy, value, value, bounds);
  *earlier = {clamp(earlier->low, bounds), clamp(earlier->high, bounds)};
  return value;
}

void remove_dead_steps(Program& program) {
  std::vector<bool> needed(program.tensors.size());
  for (const Output& output : program.outputs) needed[output.tensor] = true;
  for (std::size_t index = program.steps.size(); index-- > 0;) {
    if (!needed[output_of(program.steps[index])]) continue;
    for (const int tensor : inputs_of(program.steps[index])) needed[tensor] = true;
  }
  std::erase_if(program.steps, [&](const Step& step) { return !needed[output_of(step)]; });
}

}  // namespace mien::graph
