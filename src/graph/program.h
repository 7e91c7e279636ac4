#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "graph/element.h"
#include "graph/view.h"

namespace mien::graph {

enum class Role : std::uint8_t {
  kInput,       ///< Owned by the caller: float, or bytes for pixels.
  kOutput,      ///< Owned by the caller: float.
  kConstant,    ///< Float, and the same for every sample.
  kActivation,  ///< Owned by the back end, in the type that it chooses.
};

struct TensorInfo {
  Role role = Role::kActivation;
  std::int64_t elements = 0;  ///< For one sample.
  std::vector<float> values;  ///< Of a constant.
};

/// A convolution and all that was fused into it:
/// output = clamp(prelu(input * weights + bias + residual)). Matrix products are 1x1 convolutions.
struct Conv {
  FeatureMap input;
  FeatureMap output;
  WindowAxis rows;
  WindowAxis columns;
  bool depthwise = false;
  std::vector<float> weights;  ///< [kernel rows][kernel columns][input channels, or 1 if depthwise][outputs]
  std::vector<float> bias;     ///< [outputs]
  int residual = -1;           ///< A tensor shaped like the output, or -1.
  std::vector<float> slopes;   ///< [outputs]: factors for negative values; empty for none.
  ClampRange bounds;
  std::optional<InputTransform> source;  ///< Set when `input` is the network's input, in a layout of its own.

  int taps() const { return rows.kernel * columns.kernel; }
  /// Whether this is a plain matrix product over the pixels.
  bool pointwise() const { return !depthwise && !source && rows == WindowAxis{} && columns == WindowAxis{}; }
};

struct Pool {
  FeatureMap input;
  FeatureMap output;
  WindowAxis rows;
  WindowAxis columns;
  bool average = false;  ///< Or else the maximum.
  bool counts_padding = false;
};

/// output = resized input + residual
struct Resize {
  FeatureMap input;
  FeatureMap output;
  std::vector<ResizeTap> rows;
  std::vector<ResizeTap> columns;
  int residual = -1;
};

/// out = clamp(op(a, b)), over views of one shape. With one operand, `b` is `a`.
struct Elementwise {
  Op op = Op::kCopy;
  View out;
  View a;
  View b;
  ClampRange bounds;
  bool clears_tensor = false;  ///< Zeroes all of `out`'s tensor first.
};

/// A reduction. `first` gives the first input element of each output, and `along` the offsets of the elements
/// that are reduced with it.
struct Reduce {
  Op op = Op::kAdd;
  View out;
  View first;
  View along;
};

using Step = std::variant<Conv, Pool, Resize, Elementwise, Reduce>;

struct Output {
  std::string name;
  int tensor = -1;
  Shape shape;  ///< For one sample, in row-major order.
};

/// A network for one input size: constants folded, layers fused, every shape known.
/// It describes one sample. A back end runs it on a batch by giving each tensor a leading axis.
struct Program {
  static constexpr int kInputTensor = 0;

  bool pixel_input = false;  ///< The input is RGB bytes, [height][width][3].
  std::vector<TensorInfo> tensors;
  std::vector<Step> steps;
  std::vector<Output> outputs;

  /// For one sample.
  std::size_t input_bytes() const {
    return tensors[kInputTensor].elements * (pixel_input ? 1 : sizeof(float));
  }
};

/// The tensors that a step reads, its main input first.
std::vector<int> inputs_of(const Step& step);
int output_of(const Step& step);

/// For each tensor, how many times a step reads it.
std::vector<int> count_readers(const Program& program);

/// The multiply-adds of one sample's convolutions.
std::int64_t multiply_adds(const Program& program);

/// The fewest loops that visit `out` in memory order.
LoopNest make_loop_nest(const View& out, const View& a, const View& b);

/// A view of `map` with ONNX's axes: count, channels, height, width.
View view_of(const FeatureMap& map);

}  // namespace mien::graph
