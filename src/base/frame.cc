#include "base/frame.h"

#include <cmath>

namespace mien {
namespace {

float brightness_range(const FrameFormat& format) { return format.full_range ? 1 : 219.F / 255; }
float colour_range(const FrameFormat& format) { return format.full_range ? 1 : 224.F / 255; }

}  // namespace

Colour FrameFormat::samples_of(const Colour& rgb) const {
  const auto [red, green, blue] = std::array{1.F * rgb[0], 1.F * rgb[1], 1.F * rgb[2]};
  const float grey = red_share * red + (1 - red_share - blue_share) * green + blue_share * blue;
  const auto level = [](float value) {
    return static_cast<std::uint8_t>(std::clamp(value + 0.5F, 0.F, 255.F));
  };
  return {level(grey * brightness_range(*this) + (full_range ? 0.F : 16.F)),
          level(128 + (blue - grey) * (colour_range(*this) / 2 / (1 - blue_share))),
          level(128 + (red - grey) * (colour_range(*this) / 2 / (1 - red_share)))};
}

ColourMatrix::ColourMatrix(const FrameFormat& format) : black(format.full_range ? 0 : 16) {
  const auto fixed = [](float value) { return static_cast<int>(std::lround(value * (1 << 14))); };
  const float green_share = 1 - format.red_share - format.blue_share;
  const float red = 2 * (1 - format.red_share) / colour_range(format);
  const float blue = 2 * (1 - format.blue_share) / colour_range(format);
  gain = fixed(1 / brightness_range(format));
  red_from_v = fixed(red);
  green_from_u = fixed(-blue * format.blue_share / green_share);
  green_from_v = fixed(-red * format.red_share / green_share);
  blue_from_u = fixed(blue);
}

__attribute__((flatten)) void make_frame(const Image& image, Frame& frame) {
  const FrameFormat format = {
      .size = {image.width(), image.height()}, .shift_x = 0, .shift_y = 0, .full_range = true};
  frame.format = format;
  frame.bytes.resize(format.bytes());
  const std::size_t pixels = format.plane_start(1);
  const std::uint8_t* rgb = image.row(0);
  for (std::size_t i = 0; i < pixels; ++i, rgb += kRgb) {
    const Colour samples = format.samples_of({rgb[0], rgb[1], rgb[2]});
    for (int plane = 0; plane < FrameFormat::kPlanes; ++plane)
      frame.bytes[plane * pixels + i] = samples[plane];
  }
}

Image make_image(const Frame& frame) {
  Frame spare;
  const std::uint8_t* samples = to_8bit(frame, spare).bytes.data();
  const FrameFormat& format = frame.format;
  const ColourMatrix matrix(format);
  const auto [width, height] = format.size;
  Image image(width, height);
  for (int y = 0; y < height; ++y) {
    const std::size_t coarse = std::size_t{1} * (y >> format.shift_y) * format.plane_size(1).width;
    const std::uint8_t* luma = samples + std::size_t{1} * y * width;
    const std::uint8_t* u = samples + format.plane_start(1) + coarse;
    const std::uint8_t* v = samples + format.plane_start(2) + coarse;
    std::uint8_t* rgb = image.row(y);
    for (int x = 0, shift = format.shift_x; x < width; ++x, rgb += kRgb)
      matrix.convert(luma[x], u[x >> shift], v[x >> shift], rgb);
  }
  return image;
}

const Frame& to_8bit(const Frame& frame, Frame& spare) {
  if (frame.format.depth == 8) return frame;
  spare = {frame.format, std::move(spare.bytes), frame.index, frame.time};
  spare.format.depth = 8;
  spare.bytes.resize(spare.format.bytes());
  const auto* samples = reinterpret_cast<const std::uint16_t*>(frame.bytes.data());
  std::transform(
      samples, samples + spare.bytes.size(), spare.bytes.begin(),
      [excess = frame.format.depth - 8](unsigned sample) { return std::min(sample >> excess, 255U); });
  return spare;
}

}  // namespace mien
