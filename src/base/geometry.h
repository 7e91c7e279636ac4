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

/// x' = xx * x + xy * y + x0, and likewise for y. Pixel centres have whole coordinates.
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
  /// `first`, and then this.
  Transform after(const Transform& first) const;
};

/// The rotation, scaling and shift that best map `source` onto `target`, by least squares.
Transform fit_similarity(std::span<const Point> source, std::span<const Point> target);

/// Its box and landmarks, by a transform that keeps boxes upright.
void move_face(Face& face, const Transform& transform);

inline float area(const Box& box) { return box.width * box.height; }
MIEN_PORTABLE Point centre(const Box& box) { return {box.x + box.width / 2, box.y + box.height / 2}; }
/// `share` of the way from one box to another.
Box blend(const Box& from, const Box& to, float share);
float overlap_area(const Box& a, const Box& b);
float intersection_over_union(const Box& a, const Box& b);

/// 0 at `none` and beyond, rising to 1 at `full` and beyond.
inline float ramp(float value, float none, float full) {
  return std::clamp((value - none) / (full - none), 0.F, 1.F);
}

}  // namespace mien
