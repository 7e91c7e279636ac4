#pragma once

#include <functional>
#include <optional>

#include "track/grey_picture.h"

namespace mien::track {

/// By how much frames may be shrunk for following this box.
int shrinking_to_follow(const Box& box);

/// Follows whatever is in a box of `first`, through the pictures that `next` gives until it gives none.
/// Returns its box in each, with a small margin, up to shortly after it is lost or has left the picture.
/// Boxes are in the frames' pixels.
std::vector<Box> follow_box(const GreyPicture& first, const Box& box,
                            const std::function<std::optional<GreyPicture>()>& next);

}  // namespace mien::track
