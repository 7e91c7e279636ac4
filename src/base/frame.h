#pragma once

// A video frame in planar YUV: one luma plane, and two chroma planes that may be subsampled.

#include <cstdint>
#include <vector>

#include "base/geometry.h"
#include "base/image.h"

namespace mien {

struct FrameFormat {
  static constexpr int kPlanes = 3;

  Size size;
  int shift_x = 1;  ///< The chroma planes' width is divided by 2 to this power.
  int shift_y = 1;
  int depth = 8;  ///< Bits. More than 8 take two bytes.
  bool full_range = false;
  float red_share = 0.299F;  ///< The weights in luma. These are BT.601's.
  float blue_share = 0.114F;

  MIEN_PORTABLE Size plane_size(int plane) const {
    return plane == 0 ? size
                      : Size{divide_up(size.width, 1 << shift_x), divide_up(size.height, 1 << shift_y)};
  }
  /// In samples. plane_start(kPlanes) is the total size.
  MIEN_PORTABLE std::size_t plane_start(int plane) const {
    const Size colour = plane_size(1);
    return plane == 0 ? 0
                      : std::size_t{1} * size.width * size.height +
                            std::size_t{1} * (plane - 1) * colour.width * colour.height;
  }
  std::size_t bytes() const { return plane_start(kPlanes) * (depth > 8 ? 2 : 1); }

  /// The 8-bit YUV samples of a colour.
  Colour samples_of(const Colour& rgb) const;

  bool operator==(const FrameFormat&) const = default;
};

/// From 8-bit samples to RGB, in 16384ths.
struct ColourMatrix {
  int black = 0;
  int gain = 0;
  int red_from_v = 0;
  int green_from_u = 0;
  int green_from_v = 0;
  int blue_from_u = 0;

  explicit ColourMatrix(const FrameFormat& format);

  MIEN_PORTABLE void convert(int y, int u, int v, std::uint8_t* rgb) const {
    const auto level = [](int value) { return static_cast<std::uint8_t>(std::clamp(value >> 14, 0, 255)); };
    const int grey = (y - black) * gain + (1 << 13);
    rgb[0] = level(grey + red_from_v * (v - 128));
    rgb[1] = level(grey + green_from_u * (u - 128) + green_from_v * (v - 128));
    rgb[2] = level(grey + blue_from_u * (u - 128));
  }
};

struct Frame {
  FrameFormat format;
  std::vector<std::uint8_t> bytes;  ///< The planes, one after another.
  std::int64_t index = 0;           ///< From 0. Dropped frames count.
  double time = 0;                  ///< In seconds.

  /// Calls `use` with a pointer to the samples, of their own type.
  template <typename Use>
  void with_samples(const Use& use) {
    if (format.depth > 8) return use(reinterpret_cast<std::uint16_t*>(bytes.data()));
    use(bytes.data());
  }
};

/// Converts to a full-range frame, without chroma subsampling.
void make_frame(const Image& image, Frame& frame);

Image make_image(const Frame& frame);

/// `frame` itself if it has 8 bits, and otherwise an 8-bit copy in `spare`.
const Frame& to_8bit(const Frame& frame, Frame& spare);

}  // namespace mien
