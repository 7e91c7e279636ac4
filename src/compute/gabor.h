#pragma once

// The Gabor filter bank. Trained models depend on every number here.

#include <cmath>
#include <numbers>

#include "base/geometry.h"

namespace mien::compute::gabor {

inline constexpr Size kFace = {64, 84};
inline constexpr int kPixels = kFace.width * kFace.height;

inline constexpr int kScales = 5;
inline constexpr int kOrientations = 8;
inline constexpr int kFilters = kScales * kOrientations;

/// No envelope is narrower than a cell, so the response at a cell's centre stands for all of it.
inline constexpr int kCell = 4;
inline constexpr int kCellCentre = 2;
inline constexpr Size kCells = {kFace.width / kCell, kFace.height / kCell};

/// In cells. The face has two patches across and three down.
inline constexpr Size kPatch = {8, 7};
inline constexpr int kPatchesAcross = kCells.width / kPatch.width;
inline constexpr int kPatches = kPatchesAcross * (kCells.height / kPatch.height);
inline constexpr int kPatchFeatures = kPatch.width * kPatch.height * kFilters;
inline constexpr int kFeatures = kPatches * kPatchFeatures;

/// For FFTs the face is padded with zeros to this size, so that wrap-around is over four standard deviations
/// from any cell.
inline constexpr Size kGrid = {128, 256};
/// A filter's transform is a Gaussian centred on its frequency. Beyond this many standard deviations its gain
/// is under 1e-5.
inline constexpr double kBandDeviations = 4.8;

/// A plane wave under a round Gaussian whose integral is 1.
struct Filter {
  double across = 0;     ///< The wave's horizontal frequency, in radians per pixel.
  double down = 0;       ///< Its vertical frequency.
  double deviation = 0;  ///< The Gaussian's standard deviation, in pixels: one wavelength.
};

MIEN_PORTABLE Filter filter_at(int scale, int orientation) {
  const double frequency = std::numbers::pi / 2 * std::exp2(-scale / 2.);
  const double angle = std::numbers::pi * orientation / kOrientations;
  return {frequency * std::cos(angle), frequency * std::sin(angle), 2 * std::numbers::pi / frequency};
}

/// A filter's pass band, in cycles per grid.
struct Band {
  struct alignas(8) Bins {
    int x = 0;
    int y = 0;
  };

  Point centre;
  Point falloff;  ///< The gain is 2 to the power of this times the square of the offset.
  Bins first;
  Bins count;
};

inline Band band_at(int scale, int orientation) {
  const Filter filter = filter_at(scale, orientation);
  const auto along = [&](double frequency, int grid, float& centre, float& falloff, int& first, int& count) {
    const double step = 2 * std::numbers::pi / grid;
    const double deviation = 1 / (filter.deviation * step);
    centre = static_cast<float>(frequency / step);
    falloff = static_cast<float>(-std::numbers::log2e / (2 * deviation * deviation));
    first = static_cast<int>(std::ceil(centre - kBandDeviations * deviation));
    count = static_cast<int>(std::floor(centre + kBandDeviations * deviation)) - first + 1;
  };
  Band band;
  along(filter.across, kGrid.width, band.centre.x, band.falloff.x, band.first.x, band.count.x);
  along(filter.down, kGrid.height, band.centre.y, band.falloff.y, band.first.y, band.count.y);
  return band;
}

/// Where a cell's features start, in [patch][row][column][scale][orientation].
MIEN_PORTABLE int cell_offset(int column, int row) {
  const int patch = row / kPatch.height * kPatchesAcross + column / kPatch.width;
  return patch * kPatchFeatures + (row % kPatch.height * kPatch.width + column % kPatch.width) * kFilters;
}

}  // namespace mien::compute::gabor
