#pragma once

#include "compute/subspace.h"

namespace mien::reference {

/// Sums are kept in double precision.
class Subspace : public compute::SubspaceOperations {
 public:
  using Address = compute::Address;
  using Matrix = compute::Matrix;

  void sample(std::span<const compute::WarpJob> jobs, Size size, Address faces) override;
  void minmax_normalise(const Matrix& rows) override;
  void normalise(const Matrix& rows) override;
  void gabor_features(const Matrix& faces, Address features) override;
  void fft2(Address values, int count, Size size, compute::Direction direction) override;
  void subtract(const Matrix& rows, Address mean) override;
  void project(const Matrix& rows, const Matrix& basis, float gain, Address weights) override;
  std::vector<compute::Neighbor> search(const Matrix& rows, const Matrix& queries, int k,
                                        compute::Metric metric) override;
  void average(const Matrix& rows, Address mean) override;
  void gemm_nt(const Matrix& left, const Matrix& right, Address products) override;
  void eigh(const Matrix& symmetric, int k, Address values, Address vectors) override;
  void gemm(const Matrix& weights, const Matrix& rows, Address sums) override;
};

/// One row of a matrix in host memory.
inline std::span<float> row_of(const compute::Matrix& matrix, int row) {
  return {rows_of(matrix, row, row + 1).values.as<float>(), static_cast<std::size_t>(matrix.dimensions)};
}

}  // namespace mien::reference
