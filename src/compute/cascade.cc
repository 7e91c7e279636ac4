#include "compute/cascade.h"

#include <algorithm>

namespace mien::compute {

std::vector<PlacedHaar> place_haar(const Cascade& cascade, const IntegralLayout& layout) {
  std::vector<PlacedHaar> placed;
  placed.reserve(cascade.nodes.size());
  for (const Cascade::Node& node : cascade.nodes) {
    PlacedHaar& own =
        placed.emplace_back(PlacedHaar{.threshold = node.threshold, .left = node.left, .right = node.right});
    for (int part = 0; part < 3; ++part) {
      const auto [x, y, width, height, weight] = node.rectangles[part];
      const int slant = node.tilted ? 1 : 0;
      own.weights[part] = weight;
      for (int corner = 0; corner < 4; ++corner) {
        const int along = corner % 2 * width;
        const int down = corner / 2 * height;
        own.corners[part][corner] =
            slant * layout.tilted_offset + layout.place(x + along - slant * down, y + down + slant * along);
      }
    }
  }
  return placed;
}

std::vector<PlacedLbp> place_lbp(const Cascade& cascade, const IntegralLayout& layout) {
  std::vector<PlacedLbp> placed;
  placed.reserve(cascade.nodes.size());
  for (const Cascade::Node& node : cascade.nodes) {
    PlacedLbp& own = placed.emplace_back(PlacedLbp{.left = node.left, .right = node.right});
    const Cascade::Rectangle& cell = node.rectangles[0];
    std::ranges::copy(node.patterns, own.patterns);
    for (int corner = 0; corner < 16; ++corner) {
      own.corners[corner] = layout.place(cell.x + corner % 4 * cell.width, cell.y + corner / 4 * cell.height);
    }
  }
  return placed;
}

}  // namespace mien::compute
