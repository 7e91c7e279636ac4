#pragma once

#include "backends/gles/queue_context.h"
#include "compute/subspace.h"

namespace mien::gles {

/// The 2D FFT and the Gabor bank of compute::SubspaceOperations, with their tables.
class Fourier {
 public:
  explicit Fourier(QueueContext& context);

  void fft2(compute::Address values, int count, Size size, compute::Direction direction);
  void gabor_features(const compute::Matrix& faces, compute::Address features);

 private:
  QueueContext& context_;
  compute::Buffer twiddles_;
  compute::Buffer bank_;
};

}  // namespace mien::gles
