#include "backends/reference/subspace.h"

#include <algorithm>

namespace mien::reference {
namespace {

float dot(const float* a, const float* b, int dimensions) {
  return similarity(compute::Metric::kDot, a, b, dimensions);
}

}  // namespace

void Subspace::sample(std::span<const compute::WarpJob> jobs, Size size, Address faces) {
  auto* out = faces.as<float>();
  for (const compute::WarpJob& job : jobs) {
    const int taps = compute::taps_of(job.source_from_target);
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) *out++ = sampled_grey(job, taps, x, y);
    }
  }
}

void Subspace::minmax_normalise(const Matrix& rows) {
  for (int r = 0; r < rows.count; ++r) {
    const auto [least, most] = std::ranges::minmax(row_of(rows, r));
    for (float& value : row_of(rows, r)) value = most > least ? (value - least) / (most - least) : 0;
  }
}

void Subspace::normalise(const Matrix& rows) {
  for (int r = 0; r < rows.count; ++r) {
    const std::span<float> row = row_of(rows, r);
    const float length = std::sqrt(dot(row.data(), row.data(), rows.dimensions));
    for (float& value : row) value = length > 0 ? value / length : 0;
  }
}

void Subspace::subtract(const Matrix& rows, Address mean) {
  for (int r = 0; r < rows.count; ++r) {
    const std::span<float> row = row_of(rows, r);
    for (int d = 0; d < rows.dimensions; ++d) row[d] -= mean.as<float>()[d];
  }
}

void Subspace::project(const Matrix& rows, const Matrix& basis, float gain, Address weights) {
  const int group = basis.count / (rows.dimensions / basis.dimensions);
  auto* out = weights.as<float>();
  for (int r = 0; r < rows.count; ++r) {
    for (int b = 0; b < basis.count; ++b) {
      const int start = b / group * basis.dimensions;
      *out++ = gain * dot(&row_of(rows, r)[start], row_of(basis, b).data(), basis.dimensions);
    }
  }
}

std::vector<compute::Neighbor> Subspace::search(const Matrix& rows, const Matrix& queries, int k,
                                                compute::Metric metric) {
  std::vector<compute::Neighbor> nearest;
  std::vector<compute::Neighbor> all(rows.count);
  for (int q = 0; q < queries.count; ++q) {
    for (int r = 0; r < rows.count; ++r)
      all[r] = {r, similarity(metric, row_of(rows, r).data(), row_of(queries, q).data(), rows.dimensions)};
    std::ranges::sort(all, compute::is_nearer);
    nearest.insert(nearest.end(), all.begin(), all.begin() + k);
  }
  return nearest;
}

void Subspace::average(const Matrix& rows, Address mean) {
  for (int d = 0; d < rows.dimensions; ++d) {
    double sum = 0;
    for (int r = 0; r < rows.count; ++r) sum += row_of(rows, r)[d];
    mean.as<float>()[d] = static_cast<float>(sum / rows.count);
  }
}

void Subspace::gemm_nt(const Matrix& left, const Matrix& right, Address products) {
  Subspace::project(left, right, 1, products);
}

void Subspace::gemm(const Matrix& weights, const Matrix& rows, Address sums) {
  for (int w = 0; w < weights.count; ++w) {
    std::vector<double> sum(rows.dimensions);
    for (int r = 0; r < rows.count; ++r) {
      const double weight = row_of(weights, w)[r];
      for (int d = 0; d < rows.dimensions; ++d) sum[d] += weight * row_of(rows, r)[d];
    }
    std::ranges::copy(sum, sums.as<float>() + w * sum.size());
  }
}

}  // namespace mien::reference
