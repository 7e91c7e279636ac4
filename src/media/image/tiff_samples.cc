#include "media/image/tiff_samples.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "media/image/codecs.h"

namespace mien::media {
namespace {

template <typename Value>
Value sample_as(const std::uint8_t* row, std::size_t index) {
  Value value{};
  std::memcpy(&value, row + index * sizeof value, sizeof value);
  return value;
}

/// Whole words are in the machine's order. Other sizes are packed from the highest bit.
std::uint32_t whole_sample(const std::uint8_t* row, std::size_t index, int bits) {
  if (bits == 8) return row[index];
  if (bits == 16) return sample_as<std::uint16_t>(row, index);
  if (bits == 32) return sample_as<std::uint32_t>(row, index);
  std::uint32_t value = 0;
  for (std::size_t bit = index * bits; bit < (index + 1) * bits; ++bit)
    value = value << 1 | (row[bit / 8] >> (7 - bit % 8) & 1);
  return value;
}

std::uint8_t sample_level(const TiffSamples& samples, const std::uint8_t* row, std::size_t index) {
  if (samples.bits == 8) return row[index];
  if (samples.is_float) {
    const auto value = sample_as<float>(row, index);
    return value > 0 ? std::lround(255 * std::min(value, 1.F)) : 0;
  }
  const std::uint64_t highest = (std::uint64_t{1} << samples.bits) - 1;
  return (whole_sample(row, index, samples.bits) * std::uint64_t{255} + highest / 2) / highest;
}

}  // namespace

void TiffSamples::convert(std::span<const std::uint8_t* const> planes, std::span<std::uint8_t> rgb) const {
  if (model == Model::kRgb && bits == 8 && step == kRgb) {
    std::copy_n(planes[0], rgb.size(), rgb.begin());
    return;
  }
  for (std::size_t x = 0; x < rgb.size() / kRgb; ++x) {
    const auto level = [&](std::size_t c) {
      return planes.size() > 1 ? sample_level(*this, planes[c], x)
                               : sample_level(*this, planes[0], x * step + c);
    };
    Colour colour{};
    switch (model) {
      case Model::kGrey: colour.fill(level(0)); break;
      case Model::kInvertedGrey: colour.fill(255 - level(0)); break;
      case Model::kPalette: colour = palette[whole_sample(planes[0], x * step, bits)]; break;
      case Model::kRgb: colour = {level(0), level(1), level(2)}; break;
      case Model::kCmyk:
        for (int c = 0; c < kRgb; ++c) colour[c] = ((255 - level(c)) * (255 - level(3)) + 127) / 255;
    }
    if (extra != Extra::kIgnored) {
      const int alpha = level(colour_channels());
      for (std::uint8_t& each : colour)
        each = extra == Extra::kAlpha ? over_white(each, alpha) : std::min<int>(each, alpha) + 255 - alpha;
    }
    std::ranges::copy(colour, &rgb[x * kRgb]);
  }
}

}  // namespace mien::media
