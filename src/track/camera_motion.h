#pragma once

#include "track/grey_picture.h"

namespace mien::track {

/// The longer side of the pictures that suit `camera_motion`.
inline constexpr int kMotionPictureSide = 160;

/// The shift and zoom that take most of one frame to the next, in the frames' pixels. A picture with no
/// texture counts as still.
Transform camera_motion(const GreyPicture& before, const GreyPicture& after);

}  // namespace mien::track
