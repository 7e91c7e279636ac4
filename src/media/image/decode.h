#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "base/image.h"
#include "media/image/orientation.h"

namespace mien::media {

/// The largest picture file that is read.
inline constexpr std::size_t kMaxPictureBytes = std::size_t{1} << 30;

enum class Format { kJpeg, kPng, kWebp, kPnm, kHeic, kAvif, kTiff, kGif, kBmp, kRaw, kJpegXl };

/// The format, by content. Throws for any other content, naming it where it is a known kind of file.
Format format_of(std::span<const std::uint8_t> bytes);

/// Whether it is a camera raw file, of any maker.
bool is_raw_file(std::span<const std::uint8_t> bytes);

struct DecodeOptions {
  /// For a picture that people will look at: its colours are converted to sRGB, and what is transparent
  /// becomes white. Otherwise the stored colours are kept, so that a picture has the same faces with and
  /// without its mask or its colour profile.
  bool for_display = false;
  /// Overrides the EXIF orientation. HEIC, AVIF and JPEG XL still use their container's.
  std::optional<Orientation> orientation;
  /// 2, 4 or 8 lets a JPEG come out so many times smaller, which is faster. Other formats ignore it.
  int reduction = 1;
  std::string* warning = nullptr;  ///< Receives a warning if the picture is readable but flawed.
};

/// The upright picture. Errors omit the file's name. Throws MissingLibrary if the format's decoder is not
/// installed.
Image decode(std::span<const std::uint8_t> bytes, const DecodeOptions& options = {});

/// Whether the orientation comes only from the container, and cannot be overridden.
inline bool is_turned_by_container(Format format) {
  return format == Format::kHeic || format == Format::kAvif || format == Format::kJpegXl;
}

}  // namespace mien::media
