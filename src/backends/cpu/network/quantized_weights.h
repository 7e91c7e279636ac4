#pragma once

#include <vector>

#include "backends/cpu/kernels.h"
#include "base/aligned.h"

namespace mien::cpu {

/// A matrix of weights quantized to 16 bits, with a scale for each output, and paired as
/// IntegerKernels::encode pairs the values of a window.
class QuantizedWeights {
 public:
  /// `matrix` is [segments * depth][outputs], and finite.
  QuantizedWeights(const std::vector<float>& matrix, int outputs, int depth, int panel_width, int lanes);

  int pairs() const { return pairs_; }
  /// The panel that starts at output `first`, as [pairs][its width].
  const CodePair* panel(int first) const { return codes() + std::ptrdiff_t{first} * pairs_; }
  const float* scales() const { return scales_.data(); }

 private:
  CodePair* codes() const { return reinterpret_cast<CodePair*>(codes_.data()); }

  int pairs_ = 0;
  AlignedFloats codes_;
  AlignedFloats scales_;
};

}  // namespace mien::cpu
