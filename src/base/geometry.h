#pragma once

#include <algorithm>
#include <span>

#include "base/portable.h"
#include "mien/face.h"

namespace mien {

struct Size {
  int width = 0;
  int height = 0;

  bool operator==(const Size&) const = default;
};

/// Whole pixels. The right and bottom edges lie outside it.
struct Rect {
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;

  Size size() const { return {right - left, bottom - top}; }
  bool contains(const Rect& other) const {
    return left <= other.left && top <= other.top && right >= other.right && bottom >= other.bottom;
  }
};

/// x' = xx * x + xy * y + x0, and y' = yx * x + yy * y + y0. Pixel centres have whole coordinates.
struct Transform {
  float xx = 1;
  float xy = 0;
  float x0 = 0;
  float yx = 0;
  float yy = 1;
  float y0 = 0;

  MIEN_PORTABLE Point operator()(Point p) const {
    return {xx * p.x + xy * p.y + x0, yx * p.x + yy * p.y + y0};
  }
  Transform inverse() const;
  /// The transform that applies `first`, and then this one.
  Transform after(const Transform& first) const;
};

/// The rotation, scaling and shift that best map `source` onto `target`, by least squares.
Transform fit_similarity(std::span<const Point> source, std::span<const Point> target);

/// The pixels of `source` that a resampling of it into `target` can read, with `margin` more on each side.
/// There is always at least one.
Rect source_rect(const Rect& target, const Transform& source_from_target, Size source, float margin);

/// Transforms a face's box and landmarks. The transform must keep boxes axis-aligned.
void move_face(Face& face, const Transform& transform);

inline float area(const Box& box) { return box.width * box.height; }
inline float longer_side(const Box& box) { return std::max(box.width, box.height); }
MIEN_PORTABLE Point centre(const Box& box) { return {box.x + box.width / 2, box.y + box.height / 2}; }
/// Interpolates linearly: `share` of the way from one box to another.
Box blend(const Box& from, const Box& to, float share);
float overlap_area(const Box& a, const Box& b);
float intersection_over_union(const Box& a, const Box& b);

/// A linear ramp from 0 at `none` to 1 at `full`, clamped outside that range.
inline float ramp(float value, float none, float full) {
  return std::clamp((value - none) / (full - none), 0.F, 1.F);
}

}  // namespace mien
