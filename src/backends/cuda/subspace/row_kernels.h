#pragma once

// The kernels that work along the rows of a matrix.

#include "backends/cuda/runtime.h"
#include "compute/subspace.h"

namespace mien::cuda {

struct Rows {
  compute::Matrix matrix;
  compute::Address other;
};
/// These three take a block for each row. Subtraction reads `other`.
Kernel<Rows> minmax_kernel();
Kernel<Rows> normalise_kernel();
Kernel<Rows> subtract_kernel();
/// A block for every kAveragedColumns. It writes `other`.
Kernel<Rows> average_kernel();
inline constexpr int kAveragedColumns = 32;

/// A block for each row. It writes the rows to `other` in half precision, padded with zeros to half_pitch.
Kernel<Rows> halve_kernel();
MIEN_PORTABLE int half_pitch(const compute::Matrix& matrix) { return divide_up(matrix.dimensions, 8) * 8; }

/// A block for each row. It writes the rows to `other` in reverse order.
Kernel<Rows> reverse_kernel();

/// Grid x is a tile of rows, y a tile of one part's vectors, and z the part.
struct Projection {
  static constexpr int kTile = 8;

  compute::Matrix rows;
  compute::Matrix basis;
  float gain = 1;
  float* weights = nullptr;
};
Kernel<Projection> project_kernel();

/// A block for each vector: how far it is from being a unit eigenvector.
struct EigenCheck {
  compute::Matrix vectors;
  const float* images = nullptr;  ///< The matrix times each vector.
  const float* values = nullptr;
  float2* errors = nullptr;  ///< The norms of the residual and of the vector.
};
Kernel<EigenCheck> eigen_check_kernel();

/// A thread for each row of a square matrix. It adds a little to the diagonal, to make the matrix positive
/// definite.
Kernel<compute::Matrix> add_jitter_kernel();

/// A thread for each element: PerceptronOperations::randomise.
struct RandomFill {
  compute::Matrix matrix;
  std::uint64_t seed = 0;
  float limit = 1;
};
Kernel<RandomFill> randomise_kernel();

}  // namespace mien::cuda
