#pragma once

// The part of the contract that eigenfaces and Gabor + PCA-LDA need.

#include <cmath>

#include "compute/device.h"

namespace mien::compute {

/// How two embeddings compare: by their dot product, or by 1 minus their distance.
enum class Metric { kDot, kL1, kL2 };

/// One dimension's term in a similarity.
template <typename Real>
MIEN_PORTABLE Real term_of(Metric metric, Real a, Real b) {
  return metric == Metric::kDot ? a * b : metric == Metric::kL1 ? std::fabs(a - b) : (a - b) * (a - b);
}

template <typename Real>
MIEN_PORTABLE Real similarity_of(Metric metric, Real terms) {
  return metric == Metric::kDot ? terms : 1 - (metric == Metric::kL1 ? terms : std::sqrt(terms));
}

inline float similarity(Metric metric, const float* a, const float* b, int dimensions) {
  double sum = 0;
  for (int d = 0; d < dimensions; ++d) sum += term_of<double>(metric, a[d], b[d]);
  return static_cast<float>(similarity_of(metric, sum));
}

/// The bilinear brightness at a point, from 0 to 255. The picture's edge repeats beyond it.
MIEN_PORTABLE float grey_at(const DeviceImage& picture, Point at) {
  const auto [width, height] = picture.size;
  const auto within = [](float value, int side) {
    const auto last = static_cast<float>(side - 1);
    return value > 0 ? (value < last ? value : last) : 0;
  };
  const auto luma = [&picture](int column, int row) {
    const std::uint8_t* rgb =
        picture.pixels.as<std::uint8_t>() + bytes_of({picture.size.width, row}) + bytes_of({column, 1});
    return static_cast<float>(299 * rgb[0] + 587 * rgb[1] + 114 * rgb[2]);
  };
  const auto blend = [](float from, float to, float share) { return from + (to - from) * share; };
  const float x = within(at.x, width);
  const float y = within(at.y, height);
  const int left = static_cast<int>(x);
  const int top = static_cast<int>(y);
  const int right = left + 1 < width ? left + 1 : left;
  const int bottom = top + 1 < height ? top + 1 : top;
  const float across = x - static_cast<float>(left);
  return blend(blend(luma(left, top), luma(right, top), across),
               blend(luma(left, bottom), luma(right, bottom), across), y - static_cast<float>(top)) /
         1000;
}

/// The number of samples that a pixel averages on each axis: about one for each source pixel that it covers.
MIEN_PORTABLE int taps_of(const Transform& source_from_target) {
  constexpr float kMaxTaps = 16;
  const Transform& t = source_from_target;
  const float step = std::fmax(std::hypot(t.xx, t.yx), std::hypot(t.xy, t.yy));
  return static_cast<int>(std::fmin(std::fmax(std::round(step), 1.F), kMaxTaps));
}

MIEN_PORTABLE float sampled_grey(const WarpJob& job, int taps, int x, int y) {
  const auto place = [taps](int pixel, int tap) {
    return static_cast<float>(pixel) + (static_cast<float>(tap) + 0.5F) / static_cast<float>(taps) - 0.5F;
  };
  float sum = 0;
  for (int row = 0; row < taps; ++row) {
    for (int column = 0; column < taps; ++column)
      sum += grey_at(job.source, job.source_from_target({place(x, column), place(y, row)}));
  }
  return sum / static_cast<float>(taps * taps);
}

/// The direction of a Fourier transform. The exponent is -i forward and +i inverse.
enum class Direction { kForward, kInverse };

/// These run in order with their queue's other work. No matrix may be empty, and all results are floats.
class SubspaceOperations {
 public:
  virtual ~SubspaceOperations() = default;

  /// Writes grey faces, [jobs][height][width].
  virtual void sample(std::span<const WarpJob> jobs, Size size, Address faces) = 0;
  /// Min-max normalisation of each row, in place. A flat row becomes zeros.
  virtual void minmax_normalise(const Matrix& rows) = 0;
  /// Scales each row to unit length, in place. Zeros stay.
  virtual void normalise(const Matrix& rows) = 0;
  /// From faces of gabor::kFace to [faces][gabor::kFeatures]: the square root of each response's magnitude at
  /// each cell's centre. The face's mean is subtracted first, and the face is padded with zeros.
  virtual void gabor_features(const Matrix& faces, Address features) = 0;
  /// The 2D Fourier transform, in place, of [count][height][width] complex values, each a real and an
  /// imaginary float. Each side is a power of two from 64 to 2048. Neither direction is scaled.
  virtual void fft2(Address values, int count, Size size, Direction direction) = 0;

  /// Subtracts one vector from every row, in place.
  virtual void subtract(const Matrix& rows, Address mean) = 0;
  /// A block-diagonal projection. Each row is split into parts as long as a basis vector, and the basis into
  /// the same number of equal groups. Writes [rows][basis]: each vector's dot product with its group's part,
  /// times `gain`.
  virtual void project(const Matrix& rows, const Matrix& basis, float gain, Address weights) = 0;

  /// As Queue::search, by Metric::kL1 or kL2.
  virtual std::vector<Neighbor> search(const Matrix& rows, const Matrix& queries, int k, Metric metric) = 0;

  // Only training uses the rest. With the queue at Precision::kAuto, the operands of gemm and gemm_nt may be
  // rounded to half precision, and must lie within its range.

  /// Writes the mean of the rows.
  virtual void average(const Matrix& rows, Address mean) = 0;
  /// Writes [left][right]: the dot product of every left row with every right row.
  virtual void gemm_nt(const Matrix& left, const Matrix& right, Address products) = 0;
  /// The `k` largest eigenvalues, largest first, and their unit eigenvectors of either sign, [k][dimensions].
  /// The matrix is overwritten.
  virtual void eigh(const Matrix& symmetric, int k, Address values, Address vectors) = 0;
  /// The product of two matrices: for each row of `weights`, that weighted sum of `rows`.
  virtual void gemm(const Matrix& weights, const Matrix& rows, Address sums) = 0;
};

/// Queue::search by any metric.
inline std::vector<Neighbor> search(Queue& queue, const Matrix& rows, const Matrix& queries, int k,
                                    Metric metric) {
  return metric == Metric::kDot ? queue.search(rows, queries, k)
                                : queue.subspace().search(rows, queries, k, metric);
}

}  // namespace mien::compute
