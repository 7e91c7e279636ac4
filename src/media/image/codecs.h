#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "base/image.h"
#include "media/image/orientation.h"

namespace mien::media {

/// A picture as its file stores it, before its orientation is applied.
struct StoredPicture {
  Image image;
  Orientation orientation = Orientation::kUpright;
  std::string warning;
};

enum class Alpha { kDrop, kOverWhite };

inline std::uint8_t over_white(int level, int alpha) {
  return (level * alpha + 255 * (255 - alpha) + 127) / 255;
}

// Each takes a file that `format_of` has recognised.
StoredPicture decode_jpeg(std::span<const std::uint8_t> bytes, int reduction = 1);
StoredPicture decode_png(std::span<const std::uint8_t> bytes, Alpha alpha);
StoredPicture decode_webp(std::span<const std::uint8_t> bytes, Alpha alpha);
StoredPicture decode_pnm(std::span<const std::uint8_t> bytes);
StoredPicture decode_bmp(std::span<const std::uint8_t> bytes, Alpha alpha);

// These load their library when first used.
StoredPicture decode_gif(std::span<const std::uint8_t> bytes, Alpha alpha);
StoredPicture decode_tiff(std::span<const std::uint8_t> bytes, Alpha alpha);
StoredPicture decode_jpeg_xl(std::span<const std::uint8_t> bytes, Alpha alpha);
/// The file's largest preview. The sensor's data is developed only if that is tiny.
StoredPicture decode_raw(std::span<const std::uint8_t> bytes);
/// `format` is "HEIC" or "AVIF", for messages.
StoredPicture decode_heif(std::span<const std::uint8_t> bytes, const char* format, Alpha alpha);

}  // namespace mien::media
