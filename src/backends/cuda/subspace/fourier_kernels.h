#pragma once

#include "backends/cuda/runtime.h"
#include "compute/subspace.h"

namespace mien::cuda {

/// The Fourier transform, in place, of every row or every column of some grids.
struct FourierLines {
  static constexpr int kTile = 64 * 64;  ///< The values of a block: whole lines of one grid.

  float2* values = nullptr;
  Size size;
  bool down = false;
  compute::Direction direction = compute::Direction::kForward;
};

Kernel<FourierLines> fourier_kernel();

}  // namespace mien::cuda
