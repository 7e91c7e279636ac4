#include "track/shot_boundary.h"

#include <cmath>
#include <numeric>
#include <utility>

namespace mien::track {
namespace {

constexpr int kSide = 16;

/// Of the brightness, less its mean, so that a change of exposure counts for little.
std::vector<float> thumbnail_of(const compute::LumaGrid& grid) {
  constexpr int kPoints = compute::kLumaGridSide;
  constexpr int kTaps = kPoints / kSide;
  std::vector<float> cells(std::size_t{kSide} * kSide);
  for (int y = 0; y < kPoints; ++y) {
    for (int x = 0; x < kPoints; ++x)
      cells[y / kTaps * kSide + x / kTaps] += static_cast<float>(grid[y * kPoints + x]) / (kTaps * kTaps);
  }
  const float mean = std::reduce(cells.begin(), cells.end()) / (kSide * kSide);
  for (float& cell : cells) cell -= mean;
  return cells;
}

}  // namespace

bool ShotDetector::is_cut(const compute::LumaGrid& grid, Size frame) {
  constexpr float kLeastChange = 10;        // In grey levels.
  constexpr float kLeastSurprise = 3;       // Times the usual change, which is large in a fast pan.
  constexpr float kMostCorrelation = 0.6F;  // A flash keeps the picture's pattern.
  const std::vector<float> before = std::exchange(last_, thumbnail_of(grid));
  if (std::exchange(size_, frame) != frame) return !before.empty();

  const auto dot = [](const auto& a, const auto& b) {
    return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.F);
  };
  float change = 0;
  for (std::size_t i = 0; i < last_.size(); ++i) change += std::abs(last_[i] - before[i]) / (kSide * kSide);
  const float correlation = dot(before, last_) / (std::sqrt(dot(before, before) * dot(last_, last_)) + 1);
  const bool cut =
      change > std::max(kLeastChange, kLeastSurprise * usual_change_) && correlation < kMostCorrelation;
  usual_change_ = std::lerp(usual_change_, change, 0.25F);
  return cut;
}

}  // namespace mien::track
