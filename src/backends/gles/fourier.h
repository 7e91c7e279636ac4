#pragma once

#include "backends/gles/station.h"
#include "compute/subspace.h"

namespace mien::gles {

/// The 2D FFT and the Gabor bank of compute::SubspaceOperations, with their tables.
class Fourier {
 public:
  explicit Fourier(Station& station);

  void transform(compute::Address values, int count, Size size, compute::Direction direction);
  void filter(const compute::Matrix& faces, compute::Address features);

 private:
  Station& station_;
  compute::Buffer twiddles_;
  compute::Buffer bank_;
};

}  // namespace mien::gles
