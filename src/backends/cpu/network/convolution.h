#pragma once

#include <span>

#include "backends/cpu/network/layers.h"

namespace mien::cpu {

/// The base class of the convolution layers.
class ConvolutionLayer : public Layer {
 protected:
  ConvolutionLayer(const graph::Conv& conv, const Kernels& kernels);

  /// Packs the weights as panels of `panel_width` output channels, each [depth][width].
  void pack_floats(const graph::Conv& conv, int panel_width);
  const float* weights() const { return weights_.data(); }

  const float* residual_row(const RowTask& task, int y) const {
    return task.residual == nullptr ? nullptr : task.residual + std::ptrdiff_t{y} * output.row_size();
  }

  /// Input row `y`, or zeros in the padding.
  const float* padded_row(const RowTask& task, int y, int pitch) const {
    return y >= 0 && y < input.height ? task.input[y] : zeros_.data() + std::ptrdiff_t{margins.left} * pitch;
  }

  graph::WindowAxis columns_;
  const Kernels& kernels_;
  Epilogue epilogue_;
  std::vector<float> zeros_;

 private:
  AlignedFloats weights_;
  AlignedFloats channel_values_;  // The arrays that `epilogue_` points to.
};

std::unique_ptr<Layer> make_dense(const graph::Conv& conv, const Kernels& kernels, Precision precision);
std::unique_ptr<Layer> make_depthwise(const graph::Conv& conv, const Kernels& kernels);

}  // namespace mien::cpu
