// Block matching. The whole picture is first matched at a quarter of its size. Blocks are then matched around
// that shift, and medians of their shifts leave out whatever moves by itself.

#include "track/camera_motion.h"

#include <climits>
#include <cmath>
#include <optional>

namespace mien::track {
namespace {

constexpr int kBlockSide = 16;
constexpr int kCoarseFactor = 4;

struct Shift {
  int x = 0;
  int y = 0;
};

struct BlockMotion {
  Point middle;
  Point shift;
};

/// The sum of absolute differences between a part of one picture and that part, shifted, of another.
int difference(const GreyPicture& before, const GreyPicture& after, const Rect& part, Shift shift) {
  int sum = 0;
  for (int y = part.top; y < part.bottom; ++y) {
    const std::uint8_t* from = before.row(y) + part.left;
    const std::uint8_t* to = after.row(y + shift.y) + part.left + shift.x;
    int rest = part.right - part.left;
    // A run of a fixed length compiles to one vector instruction.
    for (; rest >= kBlockSide; rest -= kBlockSide, from += kBlockSide, to += kBlockSide) {
      int run = 0;
      for (int x = 0; x < kBlockSide; ++x) run += std::abs(from[x] - to[x]);
      sum += run;
    }
    for (int x = 0; x < rest; ++x) sum += std::abs(from[x] - to[x]);
  }
  return sum;
}

Shift coarse_shift(const GreyPicture& before, const GreyPicture& after) {
  constexpr int kMostShare = 5;          // A pan moves by up to a fifth of the picture in a frame.
  constexpr float kCostOfAStep = 0.15F;  // In grey levels, so that a tie goes to the smaller shift.
  const GreyPicture from = shrink_plane(before.pixels.data(), before.size, kCoarseFactor);
  const GreyPicture to = shrink_plane(after.pixels.data(), after.size, kCoarseFactor);
  const auto [width, height] = from.size;
  Shift best;
  float least = INFINITY;
  for (int y = -height / kMostShare; y <= height / kMostShare; ++y) {
    for (int x = -width / kMostShare; x <= width / kMostShare; ++x) {
      const Rect shared = {std::max(-x, 0), std::max(-y, 0), width - std::max(x, 0), height - std::max(y, 0)};
      const float cost = static_cast<float>(difference(from, to, shared, {x, y})) /
                             static_cast<float>(shared.size().width * shared.size().height) +
                         kCostOfAStep * static_cast<float>(std::abs(x) + std::abs(y));
      if (cost >= least) continue;
      least = cost;
      best = {kCoarseFactor * x, kCoarseFactor * y};
    }
  }
  return best;
}

/// Empty if the block is too plain to tell, or may have left the picture.
std::optional<Point> block_shift(const GreyPicture& before, const GreyPicture& after, const Rect& block,
                                 Shift around) {
  constexpr int kRadius = 4;
  constexpr int kLeastContrast = kBlockSide * kBlockSide / 4;
  if (!Rect{kRadius, kRadius, after.size.width - kRadius, after.size.height - kRadius}.contains(
          {block.left + around.x, block.top + around.y, block.right + around.x, block.bottom + around.y}))
    return std::nullopt;
  const auto cost = [&](int x, int y) {
    return difference(before, after, block, {around.x + x, around.y + y});
  };
  Shift best;
  int least = INT_MAX;
  for (int y = 1 - kRadius; y < kRadius; ++y) {
    for (int x = 1 - kRadius; x < kRadius; ++x) {
      if (const int here = cost(x, y); here < least) std::tie(least, best) = std::pair(here, Shift{x, y});
    }
  }
  // The tip of a V through three neighbouring costs.
  const auto fraction = [&](int lower, int higher) -> std::optional<float> {
    if (std::min(lower, higher) < least || std::max(lower, higher) - least < kLeastContrast)
      return std::nullopt;
    return static_cast<float>(lower - higher) / static_cast<float>(2 * (std::max(lower, higher) - least));
  };
  const std::optional<float> across = fraction(cost(best.x - 1, best.y), cost(best.x + 1, best.y));
  const std::optional<float> down = fraction(cost(best.x, best.y - 1), cost(best.x, best.y + 1));
  if (!across || !down) return std::nullopt;
  return Point{static_cast<float>(around.x + best.x) + *across,
               static_cast<float>(around.y + best.y) + *down};
}

float median(std::vector<float> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return values.empty() ? 0 : *middle;
}

/// By how much the distances between blocks grow, as a share.
float zoom_of(std::span<const BlockMotion> blocks) {
  constexpr float kLeastDistance = 3 * kBlockSide;
  std::vector<float> zooms;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    for (const BlockMotion& other : blocks.first(i)) {
      const Point apart = {blocks[i].middle.x - other.middle.x, blocks[i].middle.y - other.middle.y};
      const float squared = apart.x * apart.x + apart.y * apart.y;
      if (squared < kLeastDistance * kLeastDistance) continue;
      zooms.push_back(
          ((blocks[i].shift.x - other.shift.x) * apart.x + (blocks[i].shift.y - other.shift.y) * apart.y) /
          squared);
    }
  }
  return median(std::move(zooms));
}

}  // namespace

Transform camera_motion(const GreyPicture& before, const GreyPicture& after) {
  constexpr std::size_t kLeastBlocks = 4;
  if (before.size != after.size || std::min(after.size.width, after.size.height) < 2 * kBlockSide) return {};
  const Shift coarse = coarse_shift(before, after);
  std::vector<BlockMotion> blocks;
  for (int top = kBlockSide / 4; top + kBlockSide <= before.size.height; top += kBlockSide) {
    for (int left = kBlockSide / 4; left + kBlockSide <= before.size.width; left += kBlockSide) {
      const Rect block = {left, top, left + kBlockSide, top + kBlockSide};
      if (const std::optional<Point> shift = block_shift(before, after, block, coarse))
        blocks.push_back({{static_cast<float>(block.left + block.right) / 2,
                           static_cast<float>(block.top + block.bottom) / 2},
                          *shift});
    }
  }
  if (blocks.size() < kLeastBlocks) return {};
  const float zoom = zoom_of(blocks);
  std::vector<float> across;
  std::vector<float> down;
  for (const BlockMotion& block : blocks) {
    across.push_back(block.shift.x - zoom * block.middle.x);
    down.push_back(block.shift.y - zoom * block.middle.y);
  }
  return {1 + zoom, 0,        after.step * median(std::move(across)),
          0,        1 + zoom, after.step * median(std::move(down))};
}

}  // namespace mien::track
