#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/image.h"

namespace mien::media {

/// The largest picture file that is read.
inline constexpr std::size_t kMaxPictureBytes = std::size_t{1} << 30;

enum class Format { kJpeg, kPng, kWebp, kPnm, kHeic, kAvif, kTiff, kGif, kBmp };

/// The format, by content. Throws for any other content, naming it where it is a known kind of file.
Format format_of(std::span<const std::uint8_t> bytes);

/// The picture as displayed, after its EXIF orientation or, in HEIC and AVIF, the container's. An error gives
/// the cause alone, and is a MissingLibrary if the format's decoder is not installed.
///
/// Alpha is dropped and the stored colour kept, so a picture has the same faces with and without its mask.
/// Colour profiles and gamma are not applied.
Image decode(std::span<const std::uint8_t> bytes);

}  // namespace mien::media
