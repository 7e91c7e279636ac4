#pragma once

// Large products and factorisations, by cuBLAS and cuSOLVER. They are loaded on first use, so that only
// training pays for them or needs them.

#include <memory>
#include <string>

#include "compute/scratch.h"

namespace mien::cuda {

/// Why the libraries cannot be loaded; empty if they can.
std::string why_no_blas();

/// Runs its operations in order on one queue.
class Blas {
 public:
  using Address = compute::Address;
  using Matrix = compute::Matrix;

  /// kDotted is left times the transpose of right, and kSummed is left times right.
  enum class Right { kDotted, kSummed };

  explicit Blas(compute::Queue& queue);
  ~Blas();
  Blas(const Blas&) = delete;
  Blas& operator=(const Blas&) = delete;

  /// With Precision::kAuto, a large product has half-precision operands and float sums.
  void multiply(const Matrix& left, const Matrix& right, Right how, Precision precision, Address product);
  /// Orthonormalises the rows in order. `roughly` copes with nearly dependent rows, and leaves them well
  /// enough conditioned for a second call.
  void orthonormalise(const Matrix& rows, bool roughly);
  /// Replaces the rows by the eigenvectors, and writes their eigenvalues, smallest first. Returns false if
  /// the solver did not converge.
  bool solve(const Matrix& symmetric, Address values);

 private:
  struct Libraries;

  compute::Queue& queue_;
  std::unique_ptr<Libraries> libraries_;
  compute::Scratch operands_;
  compute::Scratch work_;
};

}  // namespace mien::cuda
