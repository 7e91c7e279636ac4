#pragma once

#include "base/image.h"
#include "media/image/decode.h"
#include "mien/picture.h"

namespace mien {

/// The engine's way into a Picture.
class PictureReader {
 public:
  /// The upright pixels. An error gives the cause without the picture's name.
  static Image decode(const Picture& picture, media::DecodeOptions options = {});

  static bool is_file(const Picture& picture) { return !picture.content_; }
  /// Empty unless it is a file.
  static std::filesystem::path path(const Picture& picture) { return is_file(picture) ? picture.name() : ""; }
  /// Null unless it came as pixels. Their row stride is filled in.
  static const Pixels* pixels(const Picture& picture);
  static std::int64_t max_pixels(const Picture& picture) { return picture.max_pixels_; }
  /// The orientation that overrides the picture's own, if any.
  static std::optional<media::Orientation> orientation(const Picture& picture);
  /// Throws if they cannot be read.
  static void check(const Pixels& pixels);

  /// The content of its file; empty if it came as pixels.
  static std::vector<std::uint8_t> encoded(const Picture& picture);

  /// A guess at the number of pixels, made without opening anything.
  static double guess_pixels(const Picture& picture);
};

/// The files that these pictures are read from.
std::vector<std::filesystem::path> files_of(std::span<const Picture> pictures);

}  // namespace mien
