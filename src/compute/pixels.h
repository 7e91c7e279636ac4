#pragma once

// Operations on pictures, and the arithmetic of one of their pixels.

#include <cmath>
#include <cstdint>

#include "base/geometry.h"
#include "base/image.h"
#include "compute/memory.h"

namespace mien::compute {

/// RGB bytes on a device: [height][width][3].
struct DeviceImage {
  Address pixels;
  Size size;
};

MIEN_PORTABLE std::size_t bytes_of(Size size) { return std::size_t{kRgb} * size.width * size.height; }

/// Each pixel of `target` is the mean of a square of `source`, whose last row and column repeat as needed.
struct ShrinkJob {
  static constexpr int kFactor = 4;

  DeviceImage source;
  Address target;

  MIEN_PORTABLE Size target_size() const {
    return {divide_up(source.size.width, int{kFactor}), divide_up(source.size.height, int{kFactor})};
  }
};

MIEN_PORTABLE std::uint8_t shrunk_value(const DeviceImage& source, int x, int y, int channel) {
  constexpr int kFactor = ShrinkJob::kFactor;
  int sum = kFactor * kFactor / 2;
  for (int row = y * kFactor; row < (y + 1) * kFactor; ++row) {
    for (int column = x * kFactor; column < (x + 1) * kFactor; ++column) {
      const std::size_t from_row = row < source.size.height ? row : source.size.height - 1;
      const int from_column = column < source.size.width ? column : source.size.width - 1;
      sum += source.pixels.as<std::uint8_t>()[(from_row * source.size.width + from_column) * kRgb + channel];
    }
  }
  return static_cast<std::uint8_t>(sum / (kFactor * kFactor));
}

/// A rectangle of `source` whose top left corner lies inside it; black where it reaches beyond.
struct CutJob {
  DeviceImage source;
  int left = 0;
  int top = 0;
};

/// A bilinear resampling of `source`, black outside it.
struct WarpJob {
  DeviceImage source;
  Transform source_from_target;
};

MIEN_PORTABLE void warp_pixel(const WarpJob& job, int x, int y, std::uint8_t* rgb) {
  const Size size = job.source.size;
  const Point at = job.source_from_target({static_cast<float>(x), static_cast<float>(y)});
  float sums[kRgb] = {0.5F, 0.5F, 0.5F};
  if (at.x > -1 && at.y > -1 && at.x < static_cast<float>(size.width) &&
      at.y < static_cast<float>(size.height)) {
    const int left = static_cast<int>(std::floor(at.x));
    const int top = static_cast<int>(std::floor(at.y));
    for (int row = top; row <= top + 1; ++row) {
      for (int column = left; column <= left + 1; ++column) {
        if (row < 0 || column < 0 || row >= size.height || column >= size.width) continue;
        const float weight = (1 - std::fabs(at.x - static_cast<float>(column))) *
                             (1 - std::fabs(at.y - static_cast<float>(row)));
        const std::uint8_t* pixel = job.source.pixels.as<std::uint8_t>() +
                                    (static_cast<std::size_t>(row) * size.width + column) * kRgb;
        for (int c = 0; c < kRgb; ++c) sums[c] += weight * static_cast<float>(pixel[c]);
      }
    }
  }
  for (int c = 0; c < kRgb; ++c) rgb[c] = static_cast<std::uint8_t>(sums[c]);
}

}  // namespace mien::compute
