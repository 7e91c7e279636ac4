#include "embed/pca.h"

#include <algorithm>

namespace mien::embed {

Components find_components(compute::Queue& queue, const compute::Matrix& rows, int most) {
  constexpr float kLeastShare = 1e-5F;  // As a fraction of the largest eigenvalue.
  constexpr float kLeastValue = 1e-6F;  // Rows hold values of about 1 at most.
  compute::SubspaceOperations& operations = queue.subspace();
  const int n = rows.count;
  const int k = std::min(most, n);
  Components found{.mean = {queue, 1, rows.dimensions}};
  const DeviceMatrix covariance(queue, n, n);
  const DeviceMatrix values(queue, 1, k);
  const DeviceMatrix vectors(queue, k, n);
  operations.average(rows, found.mean.values);
  operations.subtract(rows, found.mean.values);
  operations.gemm_nt(rows, rows, covariance.values);
  operations.eigh(covariance, k, values.values, vectors.values);

  found.eigenvalues = download(queue, values);
  const float least = std::max(kLeastShare * found.eigenvalues[0], kLeastValue);
  std::erase_if(found.eigenvalues, [&](float value) { return value < least; });
  found.count = static_cast<int>(found.eigenvalues.size());
  found.eigenvectors = download(queue, rows_of(vectors, 0, found.count));

  // With L = A'A and u = Av / |Av|, the weights A'u are just v times the square root of its eigenvalue.
  found.weights.resize(found.eigenvectors.size());
  for (std::size_t c = 0; c < found.eigenvalues.size(); ++c) {
    const std::span vector = std::span(found.eigenvectors).subspan(c * n, n);
    const float sign = std::copysign(1.F, std::ranges::max(vector, {}, [](float v) { return std::abs(v); }));
    const float length = std::sqrt(found.eigenvalues[c]);
    for (std::size_t row = 0; row < vector.size(); ++row) {
      vector[row] *= sign;  // Solvers differ in an eigenvector's sign.
      found.weights[row * found.count + c] = vector[row] * length;
    }
  }
  return found;
}

DeviceMatrix find_axes(compute::Queue& queue, const Components& components,
                       const compute::Matrix& differences) {
  const DeviceMatrix vectors(queue, components.eigenvectors, differences.count);
  DeviceMatrix axes(queue, components.count, differences.dimensions);
  queue.subspace().gemm(vectors, differences, axes.values);
  queue.subspace().normalise(axes);
  queue.finish();
  return axes;
}

}  // namespace mien::embed
