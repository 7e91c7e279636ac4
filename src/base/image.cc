#include "base/image.h"

#include <sys/mman.h>

#include "base/error.h"

namespace mien {
namespace {

/// Taking a 12 MP picture's memory a small page at a time costs a quarter as much as decoding it.
void prefer_huge_pages(void* start, std::size_t bytes) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20U;
  if (bytes >= 4 * kHugePage && std::align(kHugePage, kHugePage, start, bytes) != nullptr)
    madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

thread_local std::int64_t pixel_limit = 0;

}  // namespace

PixelLimit::PixelLimit(std::int64_t pixels) : outer_(pixel_limit) {
  if (pixels > 0) pixel_limit = pixels;
}

PixelLimit::~PixelLimit() { pixel_limit = outer_; }

void check_image_size(std::int64_t width, std::int64_t height) {
  if (width <= 0 || height <= 0) fail("the picture has no pixels ({}x{})", width, height);
  if (pixel_limit > 0 && width > pixel_limit / height) {
    fail(Error::Kind::kTooLarge, "the picture is too large ({}x{}); the limit is {} pixels", width, height,
         pixel_limit);
  }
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
  prefer_huge_pages(pixels_.get(), height_ * row_bytes());
}

}  // namespace mien
