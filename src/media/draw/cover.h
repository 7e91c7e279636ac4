#pragma once

// Hides a box of a picture. All that is left of it is the mean colour of a few cells, or nothing.

#include "base/frame.h"
#include "mien/blur.h"

namespace mien::media {

void cover(Image& image, const Box& box, CoverStyle style);
void cover(Frame& frame, const Box& box, CoverStyle style);

}  // namespace mien::media
