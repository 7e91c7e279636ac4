#pragma once

#include "base/frame.h"

namespace mien::track {

/// A frame's brightness, shrunk. It serves to measure motion.
struct GreyPicture {
  Size size;
  float step = 1;  ///< One of its pixels spans so many of the frame's.
  std::vector<std::uint8_t> pixels;

  const std::uint8_t* row(int y) const { return &pixels[static_cast<std::size_t>(y) * size.width]; }
};

/// Each pixel is the mean of `factor` by `factor` samples of an 8-bit plane.
GreyPicture shrink_plane(const std::uint8_t* samples, Size size, int factor);

}  // namespace mien::track
