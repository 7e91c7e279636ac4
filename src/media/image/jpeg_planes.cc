#include "media/image/jpeg_planes.h"

#include <vector>

#include "base/frame.h"
#include "base/wide_vectors.h"

namespace mien::media {
namespace {

void convert_row(const ColourMatrix matrix, const std::uint8_t* __restrict luma,
                 const std::uint8_t* __restrict blue, const std::uint8_t* __restrict red,
                 std::ptrdiff_t width, std::uint8_t* __restrict rgb) {
  for (std::ptrdiff_t x = 0; x < width; ++x) matrix.convert(luma[x], blue[x], red[x], rgb + x * kRgb);
}

}  // namespace

JpegPlanes::JpegPlanes(Size luma, Size subsampling, int components)
    : luma_(luma), chroma_{luma.width / subsampling.width, luma.height / subsampling.height} {
  for (int c = 0; c < components; ++c) {
    const Size size = c == 0 ? luma_ : chroma_;
    planes_[c] = std::make_unique_for_overwrite<std::uint8_t[]>(std::size_t{1} * size.width * size.height);
  }
}

Image JpegPlanes::to_rgb(Size size) const {
  constexpr std::uint8_t kNoColour = 128;
  Image image(size.width, size.height);
  static const ColourMatrix matrix(FrameFormat{.full_range = true});
  std::vector<std::uint16_t> sums(chroma_.width + 2);
  std::vector<std::uint8_t> rows(std::size_t{2} * luma_.width, kNoColour);
  with_wide_vectors([&] {
    for (int y = 0; y < size.height; ++y) {
      std::array chroma = {rows.data(), rows.data() + luma_.width};
      for (int c = 1; c < kRgb && planes_[c]; ++c) {
        if (chroma_ == luma_) {
          chroma[c - 1] = at(c, 0, y).samples;
        } else {
          interpolate_chroma(c, y, divide_up(size.width, 2), sums.data(), chroma[c - 1]);
        }
      }
      convert_row(matrix, at(0, 0, y).samples, chroma[0], chroma[1], size.width, image.row(y));
    }
  });
  return image;
}

/// Each way, a pixel takes three parts of the nearest sample and one of the next.
void JpegPlanes::interpolate_chroma(int component, int y, int width, std::uint16_t* __restrict sums,
                                    std::uint8_t* __restrict row) const {
  const bool is_halved = chroma_.height < luma_.height;
  const int next = is_halved ? std::clamp(y / 2 + (y % 2 == 0 ? -1 : 1), 0, chroma_.height - 1) : y;
  const std::uint8_t* __restrict near = at(component, 0, is_halved ? y / 2 : y).samples;
  const std::uint8_t* __restrict far = at(component, 0, next).samples;
  for (int x = 0; x < width; ++x) sums[x + 1] = 3 * near[x] + far[x];
  sums[0] = sums[1];
  sums[width + 1] = sums[width];
  for (std::ptrdiff_t x = 0; x < width; ++x) {
    row[2 * x] = static_cast<std::uint16_t>(3 * sums[x + 1] + sums[x] + 8) / 16;
    row[2 * x + 1] = static_cast<std::uint16_t>(3 * sums[x + 1] + sums[x + 2] + 7) / 16;
  }
}

}  // namespace mien::media
