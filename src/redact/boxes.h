#pragma once

// The geometry of covers.

#include "base/geometry.h"

namespace mien::redact {

inline Box grown(const Box& box, float across, float down) {
  return {box.x - across, box.y - down, box.width + 2 * across, box.height + 2 * down};
}

inline Box shifted(const Box& box, Point shift, float times = 1) {
  return {box.x + times * shift.x, box.y + times * shift.y, box.width, box.height};
}

inline Box box_of(Size size) {
  return {0, 0, static_cast<float>(size.width), static_cast<float>(size.height)};
}

/// How much of a box lies within another, from 0 to 1.
inline float share_within(const Box& box, const Box& other) { return overlap_area(box, other) / area(box); }

/// The smallest box that holds both.
Box hull(const Box& a, const Box& b);

/// The smallest box of whole pixels that holds this one.
Box in_whole_pixels(const Box& box);

/// The `place` where a face is, with room for its hair, ears and chin, and for its box's own error.
Box with_margin(const Box& place, const Box& face);
inline Box with_margin(const Box& face) { return with_margin(face, face); }

/// A face that the picture's edge cuts off, with its usual shape.
Box uncut(Box face, Size picture);

/// A face's cover, whose margin gives way on the side of any face that is to stay clear.
Box giving_way(Box cover, const Box& face, std::span<const Box> clear);

}  // namespace mien::redact
