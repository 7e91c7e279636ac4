#pragma once

// Plots for training results.

#include <span>
#include <string>
#include <vector>

#include "base/geometry.h"
#include "base/image.h"

namespace mien::media {

/// The first 64 of some grey pictures, in rows. Each is min-max normalised.
Image draw_tiles(std::span<const float> pictures, Size size);

struct Curve {
  std::string name;
  std::vector<float> shares;  ///< From 0 to 1, for steps 1, 2 and so on. All curves have the same length.
};

/// A line chart in per cent. `steps` labels the x axis.
Image draw_curves(std::span<const Curve> curves, const std::string& steps);

}  // namespace mien::media
