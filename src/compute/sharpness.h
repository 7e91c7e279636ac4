#pragma once

// Sharpness is an aligned crop's fine detail relative to its contrast: sqrt(mean squared Laplacian /
// variance). It uses the green channel of the inner face at half resolution, which keeps most sensor noise
// out. That ratio is also high for rounding noise, and for one edge on a smooth background, so a crop with
// detail in few of its cells counts as not sharp.

#include <cmath>
#include <cstdint>

#include "base/geometry.h"
#include "base/image.h"

namespace mien::compute {

struct SharpnessSums {
  static constexpr int kNoise = 12;  ///< The noise level of a cell's Laplacian: three grey levels.

  std::int64_t values = 0;
  std::int64_t squares = 0;
  std::int64_t detail = 0;
  int busy_cells = 0;

  /// The number of 2x2-pixel cells that are measured.
  MIEN_PORTABLE static Size cells_of(Size crop) { return {crop.width * 17 / 56, crop.height * 21 / 56}; }
  /// The margins to the left of the cells and above them, in pixels.
  MIEN_PORTABLE static Size margins_of(Size crop) { return {crop.width * 11 / 56, crop.height * 9 / 56}; }

  MIEN_PORTABLE void add_cell(const std::uint8_t* crop, Size size, int index) {
    const int x = margins_of(size).width + index % cells_of(size).width * 2;
    const int y = margins_of(size).height + index / cells_of(size).width * 2;
    const auto cell = [&](int left, int top) {
      const std::uint8_t* green = crop + (top * size.width + left) * kRgb + 1;
      return std::int64_t{green[0]} + green[kRgb] + green[size.width * kRgb] + green[(size.width + 1) * kRgb];
    };
    const std::int64_t value = cell(x, y);
    const std::int64_t laplacian =
        cell(x - 2, y) + cell(x + 2, y) + cell(x, y - 2) + cell(x, y + 2) - 4 * value;
    values += value;
    squares += value * value;
    detail += laplacian * laplacian;
    busy_cells += laplacian > kNoise || laplacian < -kNoise ? 1 : 0;
  }

  MIEN_PORTABLE float sharpness(int cells) const {
    const std::int64_t spread = squares * cells - values * values;
    // 99 in 100 LFW faces have detail in 70% of their cells.
    constexpr float kFew = 0.15F;
    constexpr float kEnough = 0.3F;
    const float busy = (static_cast<float>(busy_cells) / static_cast<float>(cells) - kFew) / (kEnough - kFew);
    return spread > 0 && busy > 0 ? (busy < 1 ? busy : 1) * std::sqrt(static_cast<float>(detail * cells) /
                                                                      static_cast<float>(spread))
                                  : 0;
  }
};

}  // namespace mien::compute
