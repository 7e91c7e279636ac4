// Eigenvectors by Jacobi's method: rotate pairs of rows and columns until the matrix is diagonal.

#include <algorithm>
#include <numeric>
#include <utility>

#include "backends/reference/subspace.h"

namespace mien::reference {

void Subspace::eigh(const Matrix& symmetric, int k, Address values, Address vectors) {
  constexpr int kMaxSweeps = 50;
  const int n = symmetric.count;
  std::vector<std::vector<double>> a;
  std::vector<std::vector<double>> basis(n, std::vector<double>(n));
  double largest = 0;
  for (int i = 0; i < n; ++i) {
    a.emplace_back(row_of(symmetric, i).begin(), row_of(symmetric, i).end());
    for (const double value : a[i]) largest = std::max(largest, std::abs(value));
    basis[i][i] = 1;
  }

  bool rotated = true;
  for (int sweep = 0; sweep < kMaxSweeps && std::exchange(rotated, false); ++sweep) {
    for (int p = 0; p < n; ++p) {
      for (int q = p + 1; q < n; ++q) {
        if (std::abs(a[p][q]) <= 1e-10 * largest) continue;
        const double angle = std::atan(2 * a[p][q] / (a[q][q] - a[p][p])) / 2;
        const auto rotate = [cosine = std::cos(angle), sine = std::sin(angle)](double& x, double& y) {
          y = sine * std::exchange(x, cosine * x - sine * y) + cosine * y;
        };
        for (int i = 0; i < n; ++i) rotate(a[p][i], a[q][i]);
        for (int i = 0; i < n; ++i) rotate(a[i][p], a[i][q]);
        for (int i = 0; i < n; ++i) rotate(basis[p][i], basis[q][i]);
        rotated = true;
      }
    }
  }

  std::vector<int> order(n);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int i) { return a[i][i]; });
  for (int i = 0; i < k; ++i) {
    values.as<float>()[i] = static_cast<float>(a[order[i]][order[i]]);
    std::ranges::copy(basis[order[i]], row_of({vectors, k, n}, i).begin());
  }
}

}  // namespace mien::reference
