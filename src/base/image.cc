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

}  // namespace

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
  prefer_huge_pages(pixels_.get(), height_ * row_bytes());
}

}  // namespace mien
