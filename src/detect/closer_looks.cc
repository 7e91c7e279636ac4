#include "detect/closer_looks.h"

#include <cmath>

namespace mien::detect {
namespace {

std::int64_t pixels_of(const Tile& tile) { return std::int64_t{tile.size.width} * tile.size.height; }

/// The hint's box with the surroundings that the network needs, within the picture.
Rect with_surroundings(const Face& hint, bool is_likely, Size picture) {
  const float margin = 0.15F * longer_side(hint.box) + (is_likely ? 40.F : 12.F);
  const Point middle = centre(hint.box);
  return source_rect({0, 0, 1, 1}, {hint.box.width, 0, middle.x, 0, hint.box.height, middle.y}, picture,
                     margin);
}

/// Windows come in few sizes, so that they share batches. The larger ones are narrow, as faces are.
Size window_size(Size wanted, int step) {
  const auto width_for = [&](int height) { return height - height / 6 / step * step; };
  int height = round_up(wanted.height, step);
  while (width_for(height) < wanted.width) height += step;
  return {width_for(height), height};
}

}  // namespace

std::optional<CoarseScan> coarse_scan_for(const DetectorOptions& options) {
  constexpr int kLeastWorthIt = 20;
  constexpr float kMostShrink = 2.5F;  // Bilinear resampling would alias beyond it.
  if (options.min_face == 0 && options.search == Search::kCoarseToFine)
    return CoarseScan{compute::DownsampleJob::kFactor, std::min(0.1F, options.min_score), 0.4F, 256};
  if (options.search == Search::kEveryPixel || options.min_face < kLeastWorthIt ||
      options.min_face >= kSmallestSureFaceAtLevel1)
    return std::nullopt;
  return CoarseScan{std::min(static_cast<float>(options.min_face) / kSmallestSureFace, kMostShrink),
                    std::min(0.05F, options.min_score), 0.1F, 320};
}

std::vector<Tile> CloserLooks::around(std::vector<Proposal> hints) {
  constexpr float kLargestFaintHint = 160;  // The coarse scan sees a larger face clearly.
  constexpr float kSizeError = 0.7F;
  std::erase_if(hints, [&](const Proposal& hint) {
    const float side = longer_side(hint.face.box);
    const float largest = hint.face.score >= coarse_.likely_score ? coarse_.largest_hint : kLargestFaintHint;
    return side > largest || side < kSizeError * static_cast<float>(options_.min_face);
  });
  std::vector<Face> likeliest = strongest_of_each_cluster(std::move(hints));
  std::ranges::stable_sort(likeliest, std::greater(), [](const Face& hint) { return longer_side(hint.box); });
  std::vector<std::vector<Tile>> windows(tiles_.size());
  std::vector<std::int64_t> pixels(tiles_.size());
  for (const Face& hint : likeliest) {
    const std::size_t i = tile_of(hint.box);
    const Rect wanted = with_surroundings(hint, hint.score >= coarse_.likely_score, tiles_[i].level_size);
    const auto shows_it = [&](const Tile& window) { return window.rect().contains(wanted); };
    if (is_scanned_[i] || std::ranges::any_of(windows[i], shows_it)) continue;
    pixels[i] += pixels_of(windows[i].emplace_back(window_around(wanted, tiles_[i])));
    is_scanned_[i] = 3 * pixels[i] > 2 * pixels_of(tiles_[i]);
  }
  std::vector<Tile> looks;
  for (std::size_t i = 0; i < tiles_.size(); ++i) {
    if (is_scanned_[i]) windows[i] = {tiles_[i]};
    looks.insert(looks.end(), windows[i].begin(), windows[i].end());
  }
  return looks;
}

std::vector<Tile> CloserLooks::at_crowds(const std::vector<Proposal>& found) {
  constexpr float kSmall = 40;
  constexpr int kCrowd = 4;
  if (options_.min_face > 0) return {};
  std::vector<int> counts(tiles_.size());
  for (const Face& face : suppress_overlaps(found))
    counts[tile_of(face.box)] += longer_side(face.box) < kSmall ? 1 : 0;
  std::vector<Tile> looks;
  for (std::size_t i = 0; i < tiles_.size(); ++i) {
    if (counts[i] < kCrowd || is_scanned_[i]) continue;
    is_scanned_[i] = true;
    looks.push_back(tiles_[i]);
  }
  return looks;
}

/// The one whose centre is nearest.
std::size_t CloserLooks::tile_of(const Box& box) const {
  const auto distance = [middle = centre(box)](const Tile& tile) {
    return std::abs(middle.x - static_cast<float>(2 * tile.left + tile.size.width) / 2) +
           std::abs(middle.y - static_cast<float>(2 * tile.top + tile.size.height) / 2);
  };
  return std::ranges::min_element(tiles_, {}, distance) - tiles_.begin();
}

Tile CloserLooks::window_around(const Rect& wanted, const Tile& tile) const {
  constexpr int kGrid = 32;  // The network's largest stride.
  const auto start = [](int wanted_start, int tile_start) {
    return std::max(wanted_start - ((wanted_start - tile_start) & (kGrid - 1)), 0);
  };
  Tile window = {.level_size = tile.level_size,
                 .left = start(wanted.left, tile.left),
                 .top = start(wanted.top, tile.top),
                 .is_closer_look = true};
  window.size = window_size({wanted.right - window.left, wanted.bottom - window.top}, step_);
  return window;
}

}  // namespace mien::detect
