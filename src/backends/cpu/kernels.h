#pragma once

// The vector kernels, once for each instruction set. They work on rows of feature maps, whose pixels are a
// multiple of kChannelGroup floats apart, so no loop over channels has a remainder.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "graph/element.h"

namespace mien::cpu {

/// What happens to a sum on its way out. Each pointer starts at the first channel of the call.
struct Finish {
  const float* bias = nullptr;
  const float* slopes = nullptr;  ///< May be null.
  graph::Bounds bounds;
};

/// One panel of output channels for a run of pixels. Pixel p's unrolled window is the `depth` floats at
/// `segments[s] + p * step`, for each s in turn.
struct Multiply {
  const float* const* segments = nullptr;
  int segment_count = 1;
  std::ptrdiff_t depth = 0;
  std::ptrdiff_t step = 0;
  int pixels = 0;
  const float* weights = nullptr;  ///< [segments * depth][width]
  int width = 0;                   ///< Whole vectors, and at most Kernels::panel_width.
  Finish finish;
  const float* residual = nullptr;  ///< Laid out like `out`; may be null.
  float* out = nullptr;
  std::ptrdiff_t pitch = 0;
};

/// A window sliding along one output row, over each channel alone.
struct WindowRow {
  const float* const* inputs = nullptr;  ///< One row for each row of the kernel; null in the padding.
  int kernel_rows = 0;
  graph::Slide columns;
  int input_width = 0;
  int width = 0;
  std::ptrdiff_t pitch = 0;
  float* out = nullptr;
};

/// Output rows of a 3x3 depthwise convolution with a stride of 1 or 2 and one column of padding on the left.
struct Depthwise3x3 {
  static constexpr int kMaxRows = 4;

  const float* inputs[2 * kMaxRows + 1] = {};  ///< The rows that they need; zeros stand for padding.
  float* outputs[kMaxRows] = {};
  int rows = 0;
  int stride = 1;
  int input_width = 0;
  int width = 0;
  std::ptrdiff_t pitch = 0;
  const float* weights = nullptr;  ///< [9][pitch]
  Finish finish;
};

/// One output row of a resize.
struct ResizeRow {
  const float* upper = nullptr;
  const float* lower = nullptr;
  float lower_weight = 0;
  const graph::Blend* columns = nullptr;
  int width = 0;
  std::ptrdiff_t pitch = 0;
  const float* residual = nullptr;
  float* out = nullptr;
};

struct Kernels {
  const char* name;
  std::int64_t target;  ///< Highway's number for the instruction set.
  int panel_width;
  int depthwise_rows;  ///< The most that one Depthwise3x3 may ask for.

  void (*multiply)(const Multiply&);
  void (*depthwise_3x3)(const Depthwise3x3&);
  /// `weights` is [taps][pitch].
  void (*depthwise)(const WindowRow&, const float* weights, const Finish&, const float* residual);
  void (*max_pool)(const WindowRow&);
  void (*sum_pool)(const WindowRow&);
  void (*resize)(const ResizeRow&);
  /// out[i] = bytes[i] * scale[i] + bias[i]
  void (*widen)(const std::uint8_t* bytes, const float* scale, const float* bias, std::size_t count,
                float* out);
  /// sums[i] = the sum of the four rows' bytes at i
  void (*add_four_rows)(const std::uint8_t* const* rows, std::size_t count, std::uint16_t* sums);
  /// dots[r] = rows[r] . query
  void (*dot_rows)(const float* rows, int count, std::size_t dimensions, const float* query, float* dots);
};

/// The kernels that this processor can run, fastest first.
std::vector<const Kernels*> supported_kernels();

}  // namespace mien::cpu
