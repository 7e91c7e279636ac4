#include "media/image/shrink.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace mien::media {
namespace {

/// The source pixels under one pixel of the result, along one axis.
struct Footprint {
  int first = 0;
  std::vector<float> weights;  ///< They sum to 1.
};

std::vector<Footprint> footprints_of(double start, double length, int count, int limit) {
  std::vector<Footprint> footprints(count);
  for (int i = 0; i < count; ++i) {
    const double from = std::clamp(start + length * i / count, 0., limit - 0.5);
    const double to = std::clamp<double>(start + length * (i + 1) / count, from + 0.25, limit);
    footprints[i].first = static_cast<int>(from);
    for (int pixel = footprints[i].first; pixel < to; ++pixel) {
      const double share = std::min(to, pixel + 1.) - std::max<double>(from, pixel);
      footprints[i].weights.push_back(static_cast<float>(share / (to - from)));
    }
  }
  return footprints;
}

}  // namespace

Image shrink(const Image& image, const Box& part, int max_side) {
  const double scale = std::min(1., 1. * max_side / std::max(part.width, part.height));
  Image small(std::max(1L, std::lround(part.width * scale)), std::max(1L, std::lround(part.height * scale)));
  const std::vector<Footprint> columns = footprints_of(part.x, part.width, small.width(), image.width());
  const std::vector<Footprint> rows = footprints_of(part.y, part.height, small.height(), image.height());
  const std::size_t left = columns.front().first;
  std::vector<float> sums((columns.back().first + columns.back().weights.size() - left) * kRgb);
  for (int y = 0; y < small.height(); ++y) {
    std::ranges::fill(sums, 0.F);
    for (int row = rows[y].first; const float weight : rows[y].weights) {
      const std::uint8_t* source = image.row(row++) + left * kRgb;
      for (float& sum : sums) sum += weight * static_cast<float>(*source++);
    }
    std::uint8_t* target = small.row(y);
    for (const auto& [first, weights] : columns) {
      for (int c = 0; c < kRgb; ++c) {
        float mean = 0.5F;  // Rounds it.
        for (std::size_t i = 0; i < weights.size(); ++i)
          mean += weights[i] * sums[(first - left + i) * kRgb + c];
        *target++ = static_cast<std::uint8_t>(mean);
      }
    }
  }
  return small;
}

}  // namespace mien::media
