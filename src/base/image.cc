#include "base/image.h"

#include "base/error.h"

namespace mien {

void check_image_size(std::int64_t width, std::int64_t height) {
  if (width <= 0 || height <= 0) fail("the picture has no pixels ({}x{})", width, height);
  if (width > kMaxSide || height > kMaxSide || width * height > kMaxPixels) {
    fail("the picture is too large ({}x{}); the limits are {} million pixels and {} on a side", width, height,
         kMaxPixels / 1'000'000, kMaxSide);
  }
}

Image::Image(std::int64_t width, std::int64_t height) {
  check_image_size(width, height);
  width_ = static_cast<int>(width);
  height_ = static_cast<int>(height);
  pixels_.reset(new std::uint8_t[height_ * row_bytes()]);
}

}  // namespace mien
