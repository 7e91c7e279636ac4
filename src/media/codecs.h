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

}  // namespace mien::media
