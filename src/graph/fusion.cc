#include "graph/fusion.h"

#include <algorithm>
#include <cmath>

namespace mien::graph {
namespace {

/// The numbers of `constant`, if it has one for each channel (axis 1) of `value`, or one for all.
std::optional<std::vector<float>> per_channel(Builder& builder, const Value& value, const Value& constant) {
  if (!constant.constant || value.rank() < 2) return std::nullopt;
  if (broadcast_shape(value.shape(), constant.shape()) != value.shape()) return std::nullopt;
  View view = constant.view.broadcast(value.shape());
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (axis == 1) continue;
    if (view.shape[axis] > 1 && view.strides[axis] != 0) return std::nullopt;
    view.shape[axis] = 1;
  }
  builder.charge(view.shape[1]);
  std::vector<float> numbers = constant.with(view).reals();
  if (!std::ranges::all_of(numbers, [](float number) { return std::isfinite(number); })) return std::nullopt;
  return numbers;
}

/// Folds `op`, with one operand for each channel, into `scaled * x + bias`. `scaled` has channels innermost.
bool fold(Op op, const std::vector<float>& operands, std::vector<float>& scaled, std::vector<float>& bias) {
  const bool scales = op == Op::kMul || (op == Op::kDiv && std::ranges::count(operands, 0.F) == 0);
  if (!scales && op != Op::kAdd && op != Op::kSub) return false;
  for (std::size_t c = 0; c < bias.size(); ++c) bias[c] = apply(op, bias[c], operands[c]);
  for (std::size_t i = 0; scales && i < scaled.size(); ++i) {
    scaled[i] = apply(op, scaled[i], operands[i % operands.size()]);
  }
  return true;
}

bool has_activation(const Conv& conv) { return !conv.slopes.empty() || conv.bounds != ClampRange{}; }

bool fold_into(Builder& builder, Conv& conv, Op op, const std::vector<float>& operands) {
  if (has_activation(conv)) return false;
  if (op == Op::kMul || op == Op::kDiv) builder.charge(std::ssize(conv.weights));
  if (op != Op::kPRelu) return conv.residual < 0 && fold(op, operands, conv.weights, conv.bias);
  conv.slopes = operands;
  return true;
}

/// Adds a 1x1 depthwise convolution that does the arithmetic on `map`. Back ends run that faster than an
/// elementwise step, and more can fuse into it.
std::optional<Value> add_channelwise(Builder& builder, const FeatureMap& map, Op op,
                                     const std::vector<float>& operands) {
  Conv conv{.input = map,
            .depthwise = true,
            .weights = std::vector(operands.size(), 1.F),
            .bias = std::vector(operands.size(), 0.F)};
  if (!fold_into(builder, conv, op, operands)) return std::nullopt;
  conv.output = builder.add_map(map.count, map.height, map.width, map.channels);
  const View result = view_of(conv.output);
  return builder.add_step(std::move(conv), result);
}

std::optional<Value> fuse_constant(Builder& builder, Op op, const Value& value, const Value& constant) {
  if (value.constant) return std::nullopt;
  const auto operands = per_channel(builder, value, constant);
  if (!operands) return std::nullopt;

  if (value.view.tensor == Program::kInputTensor && value.rank() == 4 &&
      value.shape()[1] <= InputTransform::kMaxChannels) {
    Value result = value;
    if (!result.pending)
      result.pending = {std::vector(operands->size(), 1.F), std::vector(operands->size(), 0.F)};
    if (!fold(op, *operands, result.pending->scale, result.pending->bias)) return std::nullopt;
    return result;
  }
  if (Conv* conv = builder.open_step<Conv>(value);
      conv != nullptr && fold_into(builder, *conv, op, *operands))
    return value;
  const std::optional<FeatureMap> map = builder.map_in_place(value);
  return map ? add_channelwise(builder, *map, op, *operands) : std::nullopt;
}

/// Fuses the addition of `other` into the step that produces `value`. If `other` is produced after that step,
/// a copy of the step is appended.
template <typename Kind>
std::optional<Value> add_residual(Builder& builder, Kind& step, const Value& value, const Value& other) {
  if (step.residual >= 0) return std::nullopt;
  const auto& steps = builder.program.steps;
  const auto writes_other = [&](const Step& each) { return output_of(each) == other.view.tensor; };
  if (std::none_of(steps.begin() + value.open_step, steps.end(), writes_other)) {
    step.residual = other.view.tensor;
    return value;
  }
  if constexpr (std::is_same_v<Kind, Conv>) builder.charge(std::ssize(step.weights));
  Kind later = step;
  later.residual = other.view.tensor;
  later.output.tensor =
      builder.add_tensor(Role::kActivation, builder.program.tensors[step.output.tensor].elements);
  const View result = view_of(later.output);
  return builder.add_step(std::move(later), result);
}

std::optional<Value> fuse_residual(Builder& builder, const Value& value, const Value& other) {
  if (value.shape() != other.shape() || !builder.map_in_place(other)) return std::nullopt;
  if (auto* conv = builder.open_step<Conv>(value); conv != nullptr && !has_activation(*conv))
    return add_residual(builder, *conv, value, other);
  auto* resize = builder.open_step<Resize>(value);
  return resize == nullptr ? std::nullopt : add_residual(builder, *resize, value, other);
}

/// Whether `conv` only scales and shifts each channel.
bool is_affine(const Conv& conv) {
  return conv.depthwise && conv.rows == WindowAxis{} && conv.columns == WindowAxis{} && conv.residual < 0 &&
         !has_activation(conv);
}

/// Folds `affine` into `conv`, which reads its result. `conv` then reads the input of `affine`.
void absorb(Conv& conv, const Conv& affine) {
  const auto is_padded = [](const WindowAxis& window_axis) {
    return window_axis.pad_before + window_axis.pad_after > 0;
  };
  const bool shifts = std::ranges::any_of(affine.bias, [](float bias) { return bias != 0; });
  const int pitch = affine.output.pitch();  // A flattened map has many pixels' channels in one pixel.
  if (shifts && (is_padded(conv.rows) || is_padded(conv.columns))) return;
  if (conv.input.pitch() % pitch != 0) return;

  const std::size_t outputs = conv.bias.size();
  const std::size_t run = conv.depthwise ? 1 : outputs;  // Weights in a row that share an input channel.
  std::vector<double> bias(conv.bias.begin(), conv.bias.end());
  for (std::size_t first = 0; first < conv.weights.size(); first += run) {
    const std::size_t channel = first / run % conv.input.channels % pitch;
    if (channel >= affine.bias.size()) continue;
    double* sums = &bias[first % outputs];
    for (std::size_t i = 0; i < run; ++i) {
      sums[i] += double{conv.weights[first + i]} * affine.bias[channel];
      conv.weights[first + i] *= affine.weights[channel];
    }
  }
  conv.bias.assign(bias.begin(), bias.end());
  conv.input.tensor = affine.input.tensor;
}

}  // namespace

Value combine(Builder& builder, Op op, const Value& a, const Value& b) {
  std::optional<Value> fused = fuse_constant(builder, op, a, b);
  if (!fused && (op == Op::kAdd || op == Op::kMul)) fused = fuse_constant(builder, op, b, a);
  const bool b_is_later = b.open_step > a.open_step;
  if (!fused && op == Op::kAdd) fused = fuse_residual(builder, b_is_later ? b : a, b_is_later ? a : b);
  if (!fused && op == Op::kAdd) fused = fuse_residual(builder, b_is_later ? a : b, b_is_later ? b : a);
  return fused ? *fused : builder.elementwise(op, a, b);
}

Value bound(Builder& builder, const Value& value, ClampRange bounds) {
  ClampRange* earlier = nullptr;
  if (auto* conv = builder.open_step<Conv>(value)) earlier = &conv->bounds;
  if (auto* elementwise = builder.open_step<Elementwise>(value)) earlier = &elementwise->bounds;
  if (earlier == nullptr) return builder.elementwise(Op::kCopy, value, value, bounds);
  *earlier = {clamp(earlier->low, bounds), clamp(earlier->high, bounds)};
  return value;
}

void fold_affine_steps(Program& program) {
  std::vector<const Conv*> affine_behind(program.tensors.size());
  for (Step& step : program.steps) {
    Conv* conv = std::get_if<Conv>(&step);
    if (conv == nullptr) continue;
    if (const Conv* affine = affine_behind[conv->input.tensor]) absorb(*conv, *affine);
    if (is_affine(*conv)) affine_behind[conv->output.tensor] = conv;
  }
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
