#pragma once

#include <optional>

#include "base/geometry.h"
#include "media/image/orientation.h"

namespace mien::media {

/// A JPEG of the kind that hardware decoders accept: baseline, grey or YCbCr, in one scan that runs up to its
/// end marker. Those decoders do not report damage, so it must also be intact.
struct PlainJpeg {
  Size stored;
  Orientation orientation = Orientation::kUpright;
};

/// Empty for any other file, which is left to `decode`.
std::optional<PlainJpeg> as_plain_jpeg(std::span<const std::uint8_t> bytes);

}  // namespace mien::media
