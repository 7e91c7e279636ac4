// Gabor responses by direct convolution. A filter is the product of a horizontal and a vertical wave.

#include "compute/gabor.h"

#include <complex>
#include <numeric>

#include "backends/reference/subspace.h"

namespace mien::reference {
namespace {

namespace gabor = compute::gabor;
using Complex = std::complex<double>;

/// Each pixel's weight in the response at a cell's centre, along one axis.
std::vector<Complex> weights_along(int pixels, int cell, double frequency, double deviation) {
  std::vector<Complex> weights;
  for (int pixel = 0; pixel < pixels; ++pixel) {
    const double offset = cell * gabor::kCell + gabor::kCellCentre - pixel;
    const double envelope = std::exp(-offset * offset / (2 * deviation * deviation));
    weights.push_back(
        std::polar(envelope / (deviation * std::sqrt(2 * std::numbers::pi)), frequency * offset));
  }
  return weights;
}

void convolve(std::span<const float> face, const gabor::Filter& filter, float* features) {
  const auto [width, height] = gabor::kFace;
  const double mean = std::accumulate(face.begin(), face.end(), 0.) / gabor::kPixels;
  std::vector<std::vector<Complex>> columns(gabor::kCells.width, std::vector<Complex>(height));
  for (int column = 0; column < gabor::kCells.width; ++column) {
    const std::vector<Complex> across = weights_along(width, column, filter.across, filter.deviation);
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) columns[column][y] += across[x] * (face[y * width + x] - mean);
    }
  }
  for (int row = 0; row < gabor::kCells.height; ++row) {
    const std::vector<Complex> down = weights_along(height, row, filter.down, filter.deviation);
    for (int column = 0; column < gabor::kCells.width; ++column) {
      const Complex response =
          std::inner_product(down.begin(), down.end(), columns[column].begin(), Complex());
      features[gabor::cell_offset(column, row)] = static_cast<float>(std::sqrt(std::abs(response)));
    }
  }
}

}  // namespace

void Subspace::gabor_features(const Matrix& faces, Address features) {
  for (int face = 0; face < faces.count; ++face) {
    float* out = row_of({features, faces.count, gabor::kFeatures}, face).data();
    for (int scale = 0; scale < gabor::kScales; ++scale) {
      for (int orientation = 0; orientation < gabor::kOrientations; ++orientation)
        convolve(row_of(faces, face), gabor::filter_at(scale, orientation), out++);
    }
  }
}

}  // namespace mien::reference
