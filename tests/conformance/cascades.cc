#include <algorithm>
#include <cmath>

#include "backends/reference/reference.h"
#include "conformance/conformance.h"
#include "support/random.h"

namespace mien::test {
namespace {

using compute::Cascade;

/// Compares two halves of a box, sometimes with a third rectangle, so that both branches are about equally
/// likely.
void randomise_haar(Cascade::Node& node, Size window, Random& random) {
  const int room = std::min(window.width, window.height) / (node.tilted ? 2 : 1);
  const int width = 2 * random.between(1, room / 2);
  const int height = random.between(1, room);
  const int slant = node.tilted ? 1 : 0;
  const int x = random.between(slant * height, window.width - width);
  const int y = random.between(0, window.height - height - slant * width);
  node.rectangles[0] = {x, y, width, height, -1};
  node.rectangles[1] = {x, y, width / 2, height, 2};
  if (random.chance(0.3F)) {
    node.rectangles[1].weight = 1;
    node.rectangles[2] = {x, y, 1, height, static_cast<float>(width) / 2};
  }
  node.threshold = random.uniform(-0.005F, 0.005F);
}

void randomise_lbp(Cascade::Node& node, Size window, Random& random) {
  const int width = random.between(1, window.width / 3);
  const int height = random.between(1, window.height / 3);
  node.rectangles[0] = {random.between(0, window.width - 3 * width),
                        random.between(0, window.height - 3 * height), width, height};
  for (std::uint32_t& word : node.patterns)
    word = static_cast<std::uint32_t>(random.between(INT32_MIN, INT32_MAX));
}

/// Each stage passes about half of its windows.
Cascade random_cascade(int seed, int stages) {
  Random random(seed);
  Cascade cascade{{random.between(6, 30), random.between(6, 30)}, seed % 3 == 0, seed % 3 == 1, {}, {0}};
  for (int stage = 0; stage < stages; ++stage) {
    const int first_tree = static_cast<int>(cascade.roots.size()) - 1;
    const int trees = random.between(3, 5 + 8 * stage);
    const int largest_tree = random.one_of({1, 1, 3});
    for (int tree = 0; tree < trees; ++tree) {
      const int size = random.between(1, largest_tree);
      for (int index = 0; index < size; ++index) {
        Cascade::Node& node = cascade.nodes.emplace_back();
        node.tilted = cascade.has_tilted && random.chance(0.5F);
        (cascade.is_lbp ? randomise_lbp : randomise_haar)(node, cascade.window, random);
        const int vote = random.between(-1000, 1000);
        node.left = {0, vote};
        node.right = {0, -vote};
        if (index + 1 < size) (random.chance(0.5F) ? node.left : node.right) = {index + 1};
      }
      cascade.roots.push_back(static_cast<int>(cascade.nodes.size()));
    }
    cascade.stages.push_back({first_tree, first_tree + trees, 0});
  }
  return cascade;
}

/// Noise, with a patch too flat for a Haar window to be tried.
std::vector<std::uint8_t> random_picture(Size size, Random& random) {
  std::vector<std::uint8_t> bytes = random.bytes(compute::bytes_of(size));
  for (int y = size.height / 3; y < size.height * 2 / 3; ++y) {
    for (int i = size.width; i < 2 * size.width; ++i) bytes[compute::bytes_of({size.width, y}) + i] /= 16;
  }
  return bytes;
}

TEST_P(Conformance, CascadeScan) {
  for (int seed = 0; seed < 7; ++seed) {
    const bool crowded = seed == 6;  // One stage lets through more windows than a GPU's list holds at first.
    const Cascade cascade = random_cascade(seed, crowded ? 1 : 7);
    const auto scan_on = [&](const compute::Device& device, compute::Queue& queue) {
      Random random(seed);
      std::vector<compute::DeviceImage> pictures;
      std::vector<compute::CascadeLevel> levels;
      for (const Size size : {Size{330, crowded ? 200 : 50}, Size{47, 170}, cascade.window}) {
        const Size shrunk = {std::max(size.width * 9 / 10, cascade.window.width),
                             std::max(size.height * 5 / 6, cascade.window.height)};
        for (const auto& [level, step] : {std::pair(size, 1), std::pair(shrunk, 2)}) {
          levels.push_back({static_cast<int>(pictures.size()), level, step,
                            (level.width - cascade.window.width) / step + 1,
                            (level.height - cascade.window.height) / step + 1});
        }
        pictures.push_back({put(queue, random_picture(size, random)), size});
      }
      compute::Scratch scratch;
      queue.set_threads(1 + seed % 3);
      return device.prepare_cascade(cascade)->scan(queue, scratch, pictures, levels);
    };
    const auto truth = scan_on(*reference::open_device(), *reference_);
    const auto hits = scan_on(*device_, *queue_);
    EXPECT_GT(truth.size(), crowded ? 16'384U : 10U) << "seed " << seed;
    EXPECT_TRUE(hits == truth) << "seed " << seed << ": " << hits.size() << " hits, not " << truth.size();
  }
}

}  // namespace
}  // namespace mien::test
