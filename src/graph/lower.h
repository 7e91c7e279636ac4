#pragma once

#include <array>

#include "graph/model.h"
#include "graph/program.h"

namespace mien::graph {

/// The pixel format that a network expects. Its channel c is `byte * scale[c] + bias[c]`.
struct PixelFormat {
  bool bgr = false;
  std::array<float, 3> scale = {1, 1, 1};
  std::array<float, 3> bias = {};

  /// For `(byte - mean[c]) / deviation[c]`.
  static PixelFormat standardised(std::array<float, 3> mean, std::array<float, 3> deviation,
                                  bool bgr = false);
};

/// Prepares `model` for RGB pictures of one size, whatever size the file declares.
Program lower_for_pixels(const Model& model, int width, int height, const PixelFormat& format);

struct Batch {
  Program program;
  int samples = 0;  ///< How many of the program's samples make up the input.
};

/// Prepares `model` for a float input. The first axis is split into samples unless the network mixes along
/// it.
Batch lower_for_tensor(const Model& model, const Shape& shape);

}  // namespace mien::graph
