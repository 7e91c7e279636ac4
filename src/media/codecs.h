#pragma once

#include <cstdint>
#include <span>

#include "base/image.h"
#include "media/orientation.h"

namespace mien::media {

/// A picture as its file stores it, before any turning.
struct StoredPicture {
  Image image;
  Orientation orientation = Orientation::kUpright;
};

// Each takes a file that `format_of` has recognised.
StoredPicture decode_jpeg(std::span<const std::uint8_t> bytes);
StoredPicture decode_png(std::span<const std::uint8_t> bytes);
StoredPicture decode_webp(std::span<const std::uint8_t> bytes);
StoredPicture decode_pnm(std::span<const std::uint8_t> bytes);
StoredPicture decode_bmp(std::span<const std::uint8_t> bytes);

// These load their library when first used.
StoredPicture decode_gif(std::span<const std::uint8_t> bytes);
StoredPicture decode_tiff(std::span<const std::uint8_t> bytes);
/// `format` is "HEIC" or "AVIF", for messages.
StoredPicture decode_heif(std::span<const std::uint8_t> bytes, const char* format);

}  // namespace mien::media
