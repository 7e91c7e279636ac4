#pragma once

// Operations on pictures, and the arithmetic of one of their pixels.

#include <cmath>
#include <cstdint>

#include "base/geometry.h"
#include "base/partial_image.h"
#include "compute/memory.h"
#include "mien/picture.h"

namespace mien::compute {

/// RGB bytes on a device: [height][width][3].
struct DeviceImage {
  Address pixels;
  Size size;
  /// If set, `pixels` has only the picture's quarter, and this decodes the rest. Such a picture is read
  /// through a Workspace's operations, never a Queue's.
  PartialImage* partial = nullptr;
};

MIEN_PORTABLE std::size_t bytes_of(Size size) { return std::size_t{kRgb} * size.width * size.height; }

/// Whether a caller's pixels have DeviceImage's layout.
inline bool is_packed(const Pixels& pixels) {
  return pixels.channel_stride == 1 && pixels.pixel_stride == kRgb &&
         pixels.row_stride == std::ptrdiff_t{kRgb} * pixels.width;
}

/// A media::PlainJpeg in host memory, and the target for its pixels. The EXIF orientation is not applied.
struct JpegJob {
  std::span<const std::uint8_t> file;
  DeviceImage target;
};

/// Each pixel of `target` is the mean of a square of `source`, whose last row and column repeat as needed.
struct DownsampleJob {
  static constexpr int kFactor = 4;

  DeviceImage source;
  Address target;

  MIEN_PORTABLE Size target_size() const {
    return {divide_up(source.size.width, int{kFactor}), divide_up(source.size.height, int{kFactor})};
  }
};

MIEN_PORTABLE std::uint8_t downsampled_value(const DeviceImage& source, int x, int y, int channel) {
  constexpr int kFactor = DownsampleJob::kFactor;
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
struct CropJob {
  DeviceImage source;
  int left = 0;
  int top = 0;
};

/// A bilinear resampling of `source`, black outside it. When it shrinks by 3 or more, each pixel is the mean
/// of several samples, so that grain and fine patterns do not alias.
struct WarpJob {
  DeviceImage source;
  Transform source_from_target;

  /// The number of samples along each side of a target pixel.
  MIEN_PORTABLE int samples() const {
    const float squared =
        source_from_target.xx * source_from_target.xx + source_from_target.yx * source_from_target.yx;
    return squared >= 36 ? 4 : squared >= 9 ? 2 : 1;
  }
};

MIEN_PORTABLE void add_bilinear(const DeviceImage& source, Point at, float (&sums)[kRgb]) {
  const Size size = source.size;
  if (!(at.x > -1 && at.y > -1 && at.x < static_cast<float>(size.width) &&
        at.y < static_cast<float>(size.height)))
    return;
  const int left = static_cast<int>(at.x) - (at.x < 0 ? 1 : 0);
  const int top = static_cast<int>(at.y) - (at.y < 0 ? 1 : 0);
  const bool is_inside = left >= 0 && top >= 0 && left + 1 < size.width && top + 1 < size.height;
  const auto add = [&](int row, int column, float weight) __attribute__((always_inline)) {
    if (!is_inside && (row < 0 || column < 0 || row >= size.height || column >= size.width)) return;
    const std::uint8_t* pixel =
        source.pixels.as<std::uint8_t>() + (static_cast<std::size_t>(row) * size.width + column) * kRgb;
    sums[0] += weight * static_cast<float>(pixel[0]);
    sums[1] += weight * static_cast<float>(pixel[1]);
    sums[2] += weight * static_cast<float>(pixel[2]);
  };
  const float across = at.x - static_cast<float>(left);
  const float down = at.y - static_cast<float>(top);
  add(top, left, (1 - down) * (1 - across));
  add(top, left + 1, (1 - down) * across);
  add(top + 1, left, down * (1 - across));
  add(top + 1, left + 1, down * across);
}

/// `add_sample(at, sums)` reads the source.
template <typename AddSample>
MIEN_PORTABLE void warp_pixel(const WarpJob& job, int x, int y, std::uint8_t* rgb,
                              const AddSample& add_sample) {
  const int samples = job.samples();
  const float gap = samples == 1 ? 1 : samples == 2 ? 0.5F : 0.25F;
  const auto position = [&](int pixel, int sample) {
    return static_cast<float>(pixel) + (static_cast<float>(sample) + 0.5F) * gap - 0.5F;
  };
  float sums[kRgb] = {};
  for (int row = 0; row < samples; ++row) {
    for (int column = 0; column < samples; ++column)
      add_sample(job.source_from_target({position(x, column), position(y, row)}), sums);
  }
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative
  for (int c = 0; c < kRgb; ++c) rgb[c] = static_cast<std::uint8_t>(sums[c] * gap * gap + 0.5F);
}

MIEN_PORTABLE void warp_pixel(const WarpJob& job, int x, int y, std::uint8_t* rgb) {
  warp_pixel(job, x, y, rgb, [&](Point at, float(&sums)[kRgb]) { add_bilinear(job.source, at, sums); });
}

}  // namespace mien::compute
