#pragma once

#include <optional>

#include "base/partial_image.h"
#include "media/image/orientation.h"

namespace mien::media {

/// Null unless the file is a PlainJpeg of at least `least_pixels`; any other is left to `decode`. The picture
/// is upright, by `orientation` if there is one. Its pixels differ from libjpeg's by rounding.
std::unique_ptr<PartialImage> open_partial_jpeg(std::span<const std::uint8_t> bytes,
                                                std::int64_t least_pixels,
                                                std::optional<Orientation> orientation = {});

}  // namespace mien::media
