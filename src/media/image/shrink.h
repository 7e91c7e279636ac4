#pragma once

#include "base/geometry.h"
#include "base/image.h"

namespace mien::media {

/// A part of the picture, made smaller if a side is longer than `max_side`. Each pixel is the mean of the
/// area that it stands for. `part` must lie within the picture.
Image shrink(const Image& image, const Box& part, int max_side);

}  // namespace mien::media
