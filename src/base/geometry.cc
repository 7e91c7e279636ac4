#include "base/geometry.h"

#include <algorithm>
#include <complex>

namespace mien {

Transform Transform::inverse() const {
  const float determinant = xx * yy - xy * yx;
  Transform result{yy / determinant, -xy / determinant, 0, -yx / determinant, xx / determinant, 0};
  const Point shift = result({x0, y0});
  result.x0 = -shift.x;
  result.y0 = -shift.y;
  return result;
}

Transform Transform::after(const Transform& first) const {
  const Point shift = (*this)({first.x0, first.y0});
  return {xx * first.xx + xy * first.yx, xx * first.xy + xy * first.yy, shift.x,
          yx * first.xx + yy * first.yx, yx * first.xy + yy * first.yy, shift.y};
}

Transform fit_similarity(std::span<const Point> source, std::span<const Point> target) {
  // As complex numbers, a similarity is z -> factor * z + shift: a straight-line fit.
  using Complex = std::complex<double>;
  const auto mean_of = [](std::span<const Point> points) {
    Complex sum;
    for (const Point& point : points) sum += Complex(point.x, point.y);
    return sum / static_cast<double>(points.size());
  };
  const Complex source_mean = mean_of(source);
  const Complex target_mean = mean_of(target);
  Complex covariance;
  double variance = 0;
  for (std::size_t i = 0; i < source.size(); ++i) {
    const Complex from = Complex(source[i].x, source[i].y) - source_mean;
    covariance += std::conj(from) * (Complex(target[i].x, target[i].y) - target_mean);
    variance += std::norm(from);
  }
  const Complex fitted = variance > 0 && covariance != 0. ? covariance / variance : 1;
  const std::complex<float> factor(fitted);
  const std::complex<float> shift(target_mean - fitted * source_mean);
  return {factor.real(), -factor.imag(), shift.real(), factor.imag(), factor.real(), shift.imag()};
}

Rect source_rect(const Rect& target, const Transform& source_from_target, Size source, float margin) {
  Point least = {INFINITY, INFINITY};
  Point most = {-INFINITY, -INFINITY};
  for (const int x : {target.left, target.right}) {
    for (const int y : {target.top, target.bottom}) {
      const Point corner = source_from_target({static_cast<float>(x) - 0.5F, static_cast<float>(y) - 0.5F});
      least = {std::fmin(least.x, corner.x), std::fmin(least.y, corner.y)};
      most = {std::fmax(most.x, corner.x), std::fmax(most.y, corner.y)};
    }
  }
  const auto edge = [](float place, int first, int last) {
    return static_cast<int>(std::clamp<float>(place, static_cast<float>(first), static_cast<float>(last)));
  };
  const int left = edge(least.x + 0.5F - margin, 0, source.width - 1);
  const int top = edge(least.y + 0.5F - margin, 0, source.height - 1);
  return {left, top, edge(std::ceil(most.x + 0.5F + margin), left + 1, source.width),
          edge(std::ceil(most.y + 0.5F + margin), top + 1, source.height)};
}

void move_face(Face& face, const Transform& transform) {
  // A box's edges lie half a pixel outside its outer pixels' centres.
  const Point a = transform({face.box.x - 0.5F, face.box.y - 0.5F});
  const Point b = transform({face.box.x + face.box.width - 0.5F, face.box.y + face.box.height - 0.5F});
  face.box = {std::min(a.x, b.x) + 0.5F, std::min(a.y, b.y) + 0.5F, std::abs(a.x - b.x), std::abs(a.y - b.y)};
  std::ranges::transform(face.landmarks, face.landmarks.begin(), transform);
}

Box blend(const Box& from, const Box& to, float share) {
  return {std::lerp(from.x, to.x, share), std::lerp(from.y, to.y, share),
          std::lerp(from.width, to.width, share), std::lerp(from.height, to.height, share)};
}

float overlap_area(const Box& a, const Box& b) {
  const float width = std::min(a.x + a.width, b.x + b.width) - std::max(a.x, b.x);
  const float height = std::min(a.y + a.height, b.y + b.height) - std::max(a.y, b.y);
  return width > 0 && height > 0 ? width * height : 0;
}

float intersection_over_union(const Box& a, const Box& b) {
  const float overlap = overlap_area(a, b);
  return overlap > 0 ? overlap / (area(a) + area(b) - overlap) : 0;
}

}  // namespace mien
