#include "backends/reference/cascade.h"

#include <algorithm>

namespace mien::reference {
namespace {

using compute::Cascade;

/// Running sums of one level. They may wrap around, since only differences within a window are used.
class Integrals {
 public:
  Integrals(const std::vector<std::uint8_t>& grey, Size from, Size size, bool with_tilted)
      : width_(size.width), sums_((size.width + std::size_t{1}) * (size.height + 1)), squares_(sums_) {
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) {
        const std::uint32_t value =
            resized_grey(grey.data(), from.width, compute::resize_tap(y, from.height, size.height),
                         compute::resize_tap(x, from.width, size.width));
        sums_[at(x + 1, y + 1)] = value + sums_[at(x, y + 1)] + sums_[at(x + 1, y)] - sums_[at(x, y)];
        squares_[at(x + 1, y + 1)] =
            value * value + squares_[at(x, y + 1)] + squares_[at(x + 1, y)] - squares_[at(x, y)];
      }
    }
    if (with_tilted) add_tilted(size.height);
  }

  std::uint32_t sum(int x, int y, int width, int height) const { return box(sums_, x, y, width, height); }
  std::uint32_t squares(int x, int y, int width, int height) const {
    return box(squares_, x, y, width, height);
  }
  std::uint32_t tilted_sum(int x, int y, int width, int height) const {
    return tilted_[at(x, y)] - tilted_[at(x - height, y + height)] - tilted_[at(x + width, y + width)] +
           tilted_[at(x + width - height, y + width + height)];
  }

 private:
  std::size_t at(int x, int y) const { return y * (width_ + std::size_t{1}) + x; }

  std::uint32_t box(const std::vector<std::uint32_t>& table, int x, int y, int width, int height) const {
    return table[at(x, y)] - table[at(x + width, y)] - table[at(x, y + height)] +
           table[at(x + width, y + height)];
  }

  /// tilted(x, y) is the sum over the triangle that widens upward from pixel (x - 1, y - 1): what lies left
  /// of its right edge, minus what lies left of its left edge.
  void add_tilted(int height) {
    std::vector<std::uint32_t> right(sums_.size());
    std::vector<std::uint32_t> left(sums_.size());
    tilted_.resize(sums_.size());
    for (int y = 1; y <= height; ++y) {
      for (int x = 0; x <= width_; ++x) {
        right[at(x, y)] = right[at(std::min(x + 1, width_), y - 1)] + sum(0, y - 1, x, 1);
        left[at(x, y)] = x == 0 ? 0 : left[at(x - 1, y - 1)] + sum(0, y - 1, x - 1, 1);
        tilted_[at(x, y)] = right[at(x, y)] - left[at(x, y)];
      }
    }
  }

  int width_;
  std::vector<std::uint32_t> sums_;
  std::vector<std::uint32_t> squares_;
  std::vector<std::uint32_t> tilted_;
};

struct Window {
  const Integrals& integrals;
  int x;
  int y;
  float contrast;

  bool haar_goes_left(const Cascade::Node& node) const {
    float feature = 0;
    for (const Cascade::Rectangle& part : node.rectangles) {
      const std::uint32_t sum = node.tilted
                                    ? integrals.tilted_sum(x + part.x, y + part.y, part.width, part.height)
                                    : integrals.sum(x + part.x, y + part.y, part.width, part.height);
      feature += part.weight * static_cast<float>(sum);
    }
    return feature * contrast < node.threshold;
  }

  bool lbp_goes_left(const Cascade::Node& node) const {
    const Cascade::Rectangle& cell = node.rectangles[0];
    std::uint32_t cells[9];
    for (int i = 0; i < 9; ++i) {
      cells[i] = integrals.sum(x + cell.x + i % 3 * cell.width, y + cell.y + i / 3 * cell.height, cell.width,
                               cell.height);
    }
    const int pattern = compute::pattern_of(cells);
    return (node.patterns[pattern / 32] >> pattern % 32 & 1) != 0;
  }
};

class Scanner final : public compute::CascadeScanner {
 public:
  explicit Scanner(Cascade cascade) : cascade_(std::move(cascade)) {}

  std::vector<compute::CascadeHit> scan(compute::Queue& /*queue*/, compute::Scratch& /*scratch*/,
                                        std::span<const compute::DeviceImage> pictures,
                                        std::span<const compute::CascadeLevel> levels) const override {
    std::vector<std::vector<std::uint8_t>> greys;
    for (const compute::DeviceImage& picture : pictures) {
      std::vector<std::uint8_t>& grey = greys.emplace_back(compute::bytes_of(picture.size) / kRgb);
      for (std::size_t i = 0; i < grey.size(); ++i)
        grey[i] = compute::grey_of(picture.pixels.as<std::uint8_t>() + i * kRgb);
    }
    std::vector<compute::CascadeHit> hits;
    for (int index = 0; index < std::ssize(levels); ++index) {
      const compute::CascadeLevel& level = levels[index];
      const Integrals integrals(greys[level.picture], pictures[level.picture].size, level.size,
                                cascade_.has_tilted);
      for (int row = 0; row < level.rows; ++row) {
        for (int column = 0; column < level.columns; ++column) {
          const int passed = stages_passed(integrals, column * level.step, row * level.step);
          if (passed == std::ssize(cascade_.stages)) hits.push_back({index, row, column});
          if (passed == 0) ++column;
        }
      }
    }
    return hits;
  }

 private:
  /// -1 for a window too flat to be tried.
  int stages_passed(const Integrals& integrals, int x, int y) const {
    const int width = cascade_.window.width - 2;
    const int height = cascade_.window.height - 2;
    const Window window = {
        integrals, x, y,
        compute::contrast_factor(integrals.sum(x + 1, y + 1, width, height),
                                 integrals.squares(x + 1, y + 1, width, height), width * height)};
    if (!cascade_.is_lbp && window.contrast == 0) return -1;
    int passed = 0;
    for (const Cascade::Stage& stage : cascade_.stages) {
      int votes = 0;
      for (int tree = stage.first_tree; tree < stage.end_tree; ++tree) votes += vote_of(tree, window);
      if (votes < stage.threshold) break;
      ++passed;
    }
    return passed;
  }

  int vote_of(int tree, const Window& window) const {
    Cascade::Branch branch;
    do {
      const Cascade::Node& node = cascade_.nodes[cascade_.roots[tree] + branch.node];
      branch = (cascade_.is_lbp ? window.lbp_goes_left(node) : window.haar_goes_left(node)) ? node.left
                                                                                            : node.right;
    } while (branch.node != 0);
    return branch.vote;
  }

  Cascade cascade_;
};

}  // namespace

std::unique_ptr<compute::CascadeScanner> make_cascade_scanner(Cascade cascade) {
  return std::make_unique<Scanner>(std::move(cascade));
}

}  // namespace mien::reference
