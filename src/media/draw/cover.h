#pragma once

// Hides a box of a picture. All that is left of it is the mean colour of a few cells, or nothing.

#include "base/frame.h"
#include "mien/blur.h"

namespace mien::media {

/// What part of a box is hidden.
struct Outline {
  CoverShape shape = CoverShape::kBox;
  bool is_soft = false;  ///< Whether the cover fades out beyond the shape. All within it is hidden even so.
};

void cover(Image& image, const Box& box, CoverStyle style, Outline outline = {});
void cover(Frame& frame, const Box& box, CoverStyle style, Outline outline = {});

}  // namespace mien::media
