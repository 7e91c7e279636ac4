#include "redact/boxes.h"

#include <cmath>

namespace mien::redact {

Box hull(const Box& a, const Box& b) {
  const Point corner = {std::min(a.x, b.x), std::min(a.y, b.y)};
  return {corner.x, corner.y, std::max(a.x + a.width, b.x + b.width) - corner.x,
          std::max(a.y + a.height, b.y + b.height) - corner.y};
}

Box in_whole_pixels(const Box& box) {
  const Point corner = {std::floor(box.x), std::floor(box.y)};
  return {corner.x, corner.y, std::ceil(box.x + box.width) - corner.x,
          std::ceil(box.y + box.height) - corner.y};
}

Box with_margin(const Box& place, const Box& face) {
  // A face in profile has a narrow box, and its head goes on behind it.
  const float side = std::max(face.width, face.height);
  const float half_head = side * std::lerp(0.7F, 1.02F, ramp(face.width / side, 0.74F, 0.56F));
  const float hair = 0.15F * side;
  Box cover = grown(place, std::max(0.25F * face.width, half_head - face.width / 2) + 2, 0.22F * side + 2);
  cover.y -= hair;
  cover.height += hair;
  return cover;
}

Box uncut(Box face, Size picture) {
  constexpr float kUsualAspect = 0.76F;
  const float near = 2 + 0.05F * longer_side(face);
  const float narrow = std::max(kUsualAspect * face.height - face.width, 0.F);
  const float low = std::max(face.width / kUsualAspect - face.height, 0.F);
  if (face.x < near) face.x -= narrow;
  if (face.x < near || face.x + face.width > static_cast<float>(picture.width) - near) face.width += narrow;
  if (face.y < near) face.y -= low;
  if (face.y < near || face.y + face.height > static_cast<float>(picture.height) - near) face.height += low;
  return face;
}

Box giving_way(Box cover, const Box& face, std::span<const Box> clear) {
  constexpr float kLeastMargin = 0.08F;
  for (const Box& other : clear) {
    if (overlap_area(cover, other) <= 0) continue;
    const bool is_beside = std::abs(centre(other).x - centre(face).x) / (other.width + face.width) >
                           std::abs(centre(other).y - centre(face).y) / (other.height + face.height);
    const auto [start, length] =
        is_beside ? std::pair(&Box::x, &Box::width) : std::pair(&Box::y, &Box::height);
    const float least = kLeastMargin * face.*length;
    float begin = cover.*start;
    float end = begin + cover.*length;
    if (other.*start + other.*length / 2 > face.*start + face.*length / 2) {
      end = std::min(end, std::max(other.*start, face.*start + face.*length + least));
    } else {
      begin = std::max(begin, std::min(other.*start + other.*length, face.*start - least));
    }
    cover.*start = begin;
    cover.*length = end - begin;
  }
  return cover;
}

}  // namespace mien::redact
