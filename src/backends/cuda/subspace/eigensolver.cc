#include "backends/cuda/subspace/eigensolver.h"

#include "backends/cuda/queue.h"
#include "backends/cuda/subspace/row_kernels.h"
#include "base/error.h"

namespace mien::cuda {
namespace {

using compute::Address;
using compute::Matrix;

/// Writes the last `k` rows of a solution, in reverse order.
void take_largest(compute::Queue& queue, const Matrix& solved, Address all_values, int k, Address values,
                  Address vectors) {
  reverse_kernel()(k, {solved, vectors}).launch(stream_of(queue));
  reverse_kernel()(k, {{all_values, solved.count, 1}, values}).launch(stream_of(queue));
}

/// Subspace iteration: multiplies a block of vectors by the matrix until it spans the leading eigenvectors.
class Iteration {
 public:
  /// Each product shrinks the error of vector i by the ratio of eigenvalue `size` to eigenvalue i.
  static int block_size(int k) { return round_up(2 * k + 16, 32); }

  Iteration(compute::Queue& queue, Blas& blas, compute::Scratch& scratch, const Matrix& symmetric, int k)
      : queue_(queue), blas_(blas), symmetric_(symmetric), k_(k) {
    const int size = block_size(k);
    const int n = symmetric.count;
    Address next = scratch.reserve(queue, sizeof(float) * size * (2 * n + 2 * size + 3));
    const auto take = [&](int columns) {
      return Matrix{std::exchange(next, next + sizeof(float) * size * columns), size, columns};
    };
    block_ = take(n);
    images_ = take(n);
    small_ = take(size);
    mixes_ = rows_of(take(size), 0, k);
    small_values_ = take(1).values;
    errors_ = take(2).values;
    randomise_kernel()(blocks_for(std::int64_t{size} * n), {block_}).launch(stream_of(queue));
  }

  bool run(Address values, Address vectors) {
    constexpr int kRounds = 3;
    constexpr int kDoubleSteps = 4;
    // Until the vectors are in order, two products in a row would make them nearly dependent.
    for (int i = 0; i < 2; ++i) step(1);
    for (int round = 0; round < kRounds; ++round) {
      for (int i = 0; i < kDoubleSteps; ++i) step(2);
      if (!extract(values, vectors)) return false;
      if (holds(values, vectors)) return true;
    }
    return false;
  }

 private:
  void dot(const Matrix& left, const Matrix& right, Address product) {
    blas_.multiply(left, right, Blas::Right::kDotted, Precision::kFloat32, product);
  }

  void step(int products) {
    for (int i = 0; i < products; ++i) {
      dot(block_, symmetric_, images_.values);
      std::swap(block_, images_);
    }
    normalise_kernel()(block_.count, {block_}).launch(stream_of(queue_));
    blas_.orthonormalise(block_, /*roughly=*/true);
  }

  /// The Rayleigh-Ritz step: the best eigenvectors within the block's span.
  bool extract(Address values, Address vectors) {
    blas_.orthonormalise(block_, /*roughly=*/false);
    dot(block_, symmetric_, images_.values);
    dot(images_, block_, small_.values);
    if (!blas_.solve(small_, small_values_)) return false;
    take_largest(queue_, small_, small_values_, k_, values, mixes_.values);
    blas_.multiply(mixes_, block_, Blas::Right::kSummed, Precision::kFloat32, vectors);
    return true;
  }

  /// Checks the result. The iteration finds the eigenvalues of largest magnitude, which are the largest only
  /// if they are positive.
  bool holds(Address values, Address vectors) {
    constexpr float kOfOwnValue = 1e-4F;
    constexpr float kOfLargestValue = 2e-6F;  // The tightest that rounding allows.
    const Matrix found = {vectors, k_, symmetric_.count};
    dot(found, symmetric_, images_.values);
    eigen_check_kernel()(k_, {found, images_.values.as<float>(), values.as<float>(), errors_.as<float2>()})
        .launch(stream_of(queue_));
    std::vector<float> eigenvalues(k_);
    std::vector<float2> errors(k_);
    queue_.download(values, std::as_writable_bytes(std::span(eigenvalues)));
    queue_.download(errors_, std::as_writable_bytes(std::span(errors)));
    for (int i = 0; i < k_; ++i) {
      const bool good = eigenvalues[i] > 0 && std::abs(errors[i].y - 1) <= kOfOwnValue &&
                        errors[i].x <= kOfOwnValue * eigenvalues[i] + kOfLargestValue * eigenvalues[0];
      if (!good) return false;
    }
    return true;
  }

  compute::Queue& queue_;
  Blas& blas_;
  Matrix symmetric_;
  int k_;
  Matrix block_;
  Matrix images_;
  Matrix small_;
  Matrix mixes_;
  Address small_values_;
  Address errors_;
};

}  // namespace

void eigh(compute::Queue& queue, Blas& blas, compute::Scratch& scratch, const Matrix& symmetric, int k,
          Address values, Address vectors) {
  if (3 * Iteration::block_size(k) <= symmetric.count &&
      Iteration(queue, blas, scratch, symmetric, k).run(values, vectors))
    return;
  const Address all_values = scratch.reserve(queue, sizeof(float) * symmetric.count);
  if (!blas.solve(symmetric, all_values))
    fail(kInternal, "the eigenvectors cannot be found (cuSOLVER gave up)");
  take_largest(queue, symmetric, all_values, k, values, vectors);
}

}  // namespace mien::cuda
