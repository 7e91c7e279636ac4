// The 2D Fourier transform: that of every row, and then of every column.

#include <complex>
#include <numbers>

#include "backends/reference/subspace.h"

namespace mien::reference {
namespace {

/// A Cooley-Tukey FFT of out.size() values that are `stride` apart. `roots` are the roots of unity.
void transform_line(const std::complex<float>* in, std::size_t stride,
                    std::span<const std::complex<double>> roots, std::span<std::complex<double>> out) {
  if (out.size() == 1) {
    out[0] = *in;
    return;
  }
  const std::size_t half = out.size() / 2;
  transform_line(in, 2 * stride, roots, out.first(half));
  transform_line(in + stride, 2 * stride, roots, out.last(half));
  for (std::size_t k = 0; k < half; ++k) {
    const std::complex<double> even = out[k];
    const std::complex<double> odd = out[half + k] * roots[k * (roots.size() / out.size())];
    out[k] = even + odd;
    out[half + k] = even - odd;
  }
}

/// Each line starts `pitch` after the one before.
void transform_lines(std::complex<float>* values, int lines, std::size_t pitch, int length,
                     std::size_t stride, compute::Direction direction) {
  const double turn = (direction == compute::Direction::kForward ? -2 : 2) * std::numbers::pi;
  std::vector<std::complex<double>> roots(length);
  for (int k = 0; k < length; ++k) roots[k] = std::polar(1., turn * k / length);
  std::vector<std::complex<double>> out(length);
  for (int line = 0; line < lines; ++line, values += pitch) {
    transform_line(values, stride, roots, out);
    for (int k = 0; k < length; ++k) values[k * stride] = out[k];
  }
}

}  // namespace

void Subspace::fft2(Address values, int count, Size size, compute::Direction direction) {
  const auto [width, height] = size;
  for (std::ptrdiff_t index = 0; index < count; ++index) {
    std::complex<float>* grid = values.as<std::complex<float>>() + index * width * height;
    transform_lines(grid, height, width, width, 1, direction);
    transform_lines(grid, width, 1, height, width, direction);
  }
}

}  // namespace mien::reference
