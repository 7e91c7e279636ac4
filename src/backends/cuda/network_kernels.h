#pragma once

// The kernels that run networks, and their arguments. A map's tensor holds all the images of a batch, in
// float or in half precision. Every index within a batch fits 32 bits.

#include <cstdint>

#include "backends/cuda/runtime.h"
#include "graph/element.h"

namespace mien::cuda {

enum class Type : std::uint8_t { kByte, kHalf, kFloat };

/// A tensor of any type.
struct Operand {
  void* data = nullptr;
  int sample_stride = 0;  ///< In elements.
  Type type = Type::kFloat;
};

/// What happens to a sum on its way out. The arrays are padded with zeros to whole panels.
struct Finish {
  const float* bias = nullptr;
  const float* slopes = nullptr;  ///< May be null.
  graph::Bounds bounds;
};

/// A step on maps. Each kernel uses the fields that its kind of step has.
struct MapStep {
  graph::Map input;
  graph::Map output;
  graph::Slide rows;
  graph::Slide columns;
  int images = 0;
  Operand in;
  void* out = nullptr;
  const void* residual = nullptr;
  const void* weights = nullptr;
  Finish finish;
  graph::Source source;  ///< How `in` is laid out and scaled, if `has_source`.
  bool has_source = false;
  bool average = false;
  bool counts_padding = false;
  const graph::Blend* row_blends = nullptr;
  const graph::Blend* column_blends = nullptr;

  MIEN_PORTABLE int pixels() const { return images * output.height * output.width; }
};

/// The kernels below give a thread this many channels of one output pixel.
inline constexpr int kThreadChannels = 8;
Kernel<MapStep> depthwise_kernel(Type type);  ///< Weights: float [taps][pitch].
Kernel<MapStep> pool_kernel(Type type);
Kernel<MapStep> resize_kernel(Type type);

/// A block computes a tile of pixels (grid x) by output channels (grid y).
struct ProductTile {
  int pixels;
  int channels;
};
inline constexpr ProductTile kFloatTile = {64, 64};
Kernel<MapStep> float_convolution_kernel();  ///< Weights: float [taps * channels][pitch].

/// Tensor-core weights are packed in panels of this many outputs, in the order that threads hold them.
inline constexpr int kPanel = 32;
inline constexpr int kNarrowPanel = 16;
inline constexpr int kDepthStep = 16;

inline constexpr ProductTile kHalfTile = {128, 2 * kPanel};
inline constexpr int kHalfTapDepth =
    2 * kDepthStep;  ///< Each tap's channels are padded to a multiple of this.
Kernel<MapStep> half_convolution_kernel();

/// The first convolution's kernel rows are padded to a multiple of this many pixels, of four channels each.
inline constexpr int kStemTaps = 4;
inline constexpr int kStemTile = 32;  ///< A block computes this many output columns, and half as many rows.
Kernel<MapStep> stem_kernel();

/// The input pixels that `outputs` positions of the first convolution read along a row, and down a column.
MIEN_PORTABLE int stem_patch_width(const MapStep& stem, int outputs) {
  return (outputs - 1) * stem.columns.stride + round_up(stem.columns.kernel, int{kStemTaps});
}
MIEN_PORTABLE int stem_patch_height(const MapStep& stem, int outputs) {
  return (outputs - 1) * stem.rows.stride + stem.rows.kernel;
}
inline constexpr int kStemPixelBytes = 8;

/// How a fused block's output is cut among thread blocks, and where their shared memory holds what.
struct BlockTiling {
  int height = 0;  ///< Of a tile of the depthwise output.
  int width = 0;
  int down = 0;  ///< Tiles in an image.
  int across = 0;
  int strip = 0;  ///< Rows that one thread of the depthwise convolution walks down.
  int expanded_offset = 0;
  int filtered_offset = 0;
  int shared_bytes = 0;
};

struct Pointwise {
  const void* weights = nullptr;  ///< Null when the block lacks this stage.
  Finish finish;
};

/// [stem] -> [expand 1x1] -> depthwise 3x3 -> [project 1x1 and residual, or 2x2 max pool], as one kernel.
struct FusedBlock {
  static constexpr int kRowPadding =
      8;  ///< Halves after each pixel in shared memory, against bank conflicts.
  static constexpr int kUnitPixels = 32;   ///< A warp multiplies this many pixels by one panel at a time.
  static constexpr int kProjectUnits = 2;  ///< How many such results each warp holds while it projects.
  static constexpr int kZeroBytes = 128;   ///< Shared memory starts with zeros, which stand for the padding.

  MapStep stem;  ///< Without weights, the block reads `in`.
  const void* in = nullptr;
  graph::Map input;     ///< Of the expansion, or of the depthwise convolution.
  graph::Map filtered;  ///< The depthwise convolution's output.
  graph::Map output;
  Pointwise expand;
  int stride = 1;
  const void* taps = nullptr;  ///< Half [11][pitch]: nine weights, the bias and the slope.
  bool has_slopes = false;
  graph::Bounds bounds;
  Pointwise project;
  const void* residual = nullptr;
  bool pools = false;
  void* out = nullptr;
  BlockTiling tiling;

  /// The depthwise channels that pass through shared memory together.
  MIEN_PORTABLE int chunk() const {
    return filtered.pitch() % 64 == 0 ? 64 : filtered.pitch() % 32 == 0 ? 32 : 16;
  }
  /// Halves from one pixel of the expanded chunk to the next.
  MIEN_PORTABLE static constexpr int expanded_pitch(int chunk) {
    return chunk == 64 ? chunk + kRowPadding : chunk;
  }
  /// Channels for each thread of the depthwise convolution; projecting leaves it fewer registers.
  MIEN_PORTABLE static constexpr int thread_channels(bool projects) { return projects ? 4 : 8; }
};
Kernel<FusedBlock> block_kernel(int chunk, bool projects);

/// Elementwise steps that do not depend on each other, one for each grid z; grid y is the sample.
struct ElementwiseSteps {
  static constexpr int kMaxSteps = 12;

  struct Step {
    graph::Walk walk;
    Operand out;
    Operand a;
    Operand b;
    graph::Bounds bounds;
    graph::Op op = graph::Op::kCopy;
  } steps[kMaxSteps];
};
Kernel<ElementwiseSteps> elementwise_kernel();

/// A warp for each result; grid y is the sample.
struct ReduceStep {
  graph::Walk results;
  graph::Walk terms;
  Operand out;
  Operand in;
  graph::Op op = graph::Op::kAdd;
};
Kernel<ReduceStep> reduce_kernel();

struct ClearStep {
  Operand out;
  int elements = 0;
};
Kernel<ClearStep> clear_kernel();

}  // namespace mien::cuda
