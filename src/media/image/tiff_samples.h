#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/image.h"

namespace mien::media {

/// What the samples of a TIFF page mean, once libtiff has decompressed them.
struct TiffSamples {
  enum class Model { kGrey, kInvertedGrey, kPalette, kRgb, kCmyk };

  /// The meaning of the sample after the colour samples; kIgnored if there is none.
  enum class Extra { kIgnored, kAlpha, kPremultipliedAlpha };

  Model model = Model::kGrey;
  Extra extra = Extra::kIgnored;
  int bits = 8;  ///< 1 to 16, or 32.
  bool is_float = false;
  std::size_t step = 1;  ///< From one pixel's samples to the next one's, within a plane.
  std::vector<Colour> palette;

  int colour_channels() const { return model == Model::kCmyk ? 4 : model == Model::kRgb ? 3 : 1; }
  /// The channels that are read. Any further ones are dropped.
  int channels() const { return colour_channels() + (extra == Extra::kIgnored ? 0 : 1); }

  /// Fills `rgb` from one row, which is either in one plane or in one for each channel. Alpha is composited
  /// over white.
  void convert(std::span<const std::uint8_t* const> planes, std::span<std::uint8_t> rgb) const;
};

}  // namespace mien::media
