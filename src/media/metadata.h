#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "media/orientation.h"

namespace mien::media {

/// What a picture's file says beside its pixels. Reading it decodes nothing and loads no library.
class Metadata {
 public:
  /// Whatever is damaged or past a limit is left out. The file's bytes must outlive this.
  explicit Metadata(std::span<const std::uint8_t> picture);

  /// The turn that `decode` makes.
  Orientation orientation() const { return exif_.empty() ? orientation_ : exif_orientation(exif_); }
  /// The packets of XMP. A JPEG's extended packet follows its main one.
  const std::vector<std::string>& xmp() const { return xmp_; }

 private:
  void read_jpeg(std::span<const std::uint8_t> bytes);
  void read_png(std::span<const std::uint8_t> bytes);
  void read_webp(std::span<const std::uint8_t> bytes);
  void read_gif(std::span<const std::uint8_t> bytes);
  void read_tiff(std::span<const std::uint8_t> bytes);
  void read_heif(std::span<const std::uint8_t> bytes);
  void keep_xmp(std::string_view packet);

  std::span<const std::uint8_t> exif_;
  Orientation orientation_ = Orientation::kUpright;
  std::vector<std::string> xmp_;
};

}  // namespace mien::media
