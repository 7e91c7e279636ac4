#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace mien {

inline constexpr int kRgb = 3;
using Colour = std::array<std::uint8_t, kRgb>;

/// The largest picture: above any camera's output, and small enough to hold in memory.
inline constexpr std::int64_t kMaxPixels = 268'435'456;
inline constexpr std::int64_t kMaxSide = 65'535;

/// 8-bit RGB pixels, [height][width][3], without row padding.
class Image {
 public:
  Image() = default;

  /// The pixels start undefined. Throws before allocating if the size is zero or past the limits.
  Image(std::int64_t width, std::int64_t height);

  int width() const { return width_; }
  int height() const { return height_; }
  std::size_t row_bytes() const { return static_cast<std::size_t>(width_) * kRgb; }

  std::uint8_t* row(int y) { return pixels_.get() + y * row_bytes(); }
  const std::uint8_t* row(int y) const { return pixels_.get() + y * row_bytes(); }
  std::span<std::uint8_t> bytes() { return {pixels_.get(), height_ * row_bytes()}; }
  std::span<const std::uint8_t> bytes() const { return {pixels_.get(), height_ * row_bytes()}; }

 private:
  int width_ = 0;
  int height_ = 0;
  std::unique_ptr<std::uint8_t[]> pixels_;
};

/// While it lives, pictures with more pixels are refused on this thread. 0 changes nothing.
class PixelLimit {
 public:
  explicit PixelLimit(std::int64_t pixels);
  ~PixelLimit();
  PixelLimit(const PixelLimit&) = delete;
  PixelLimit& operator=(const PixelLimit&) = delete;

 private:
  std::int64_t outer_;
};

/// Throws if no Image can have this size.
void check_image_size(std::int64_t width, std::int64_t height);

}  // namespace mien
