#pragma once

// Scanning pictures with a boosted cascade (Viola and Jones), exactly as OpenCV 4 does, since the thresholds
// in its files were trained that way.

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "compute/pixels.h"

namespace mien::compute {

struct Cascade {
  static constexpr int kMaxWindow = 128;
  static constexpr int kMaxTreeNodes = 32;

  /// One rectangle of a Haar feature, or the top left of a local binary pattern's nine cells. A tilted
  /// rectangle starts at its top corner: the width runs down to the right, and the height down to the left.
  struct Rectangle {
    int x = 0;
    int y = 0;
    int width = 0;
    int height = 0;
    float weight = 0;
  };

  /// One branch of a node: a later node of its tree, or a leaf's vote if `node` is 0.
  struct Branch {
    int node = 0;
    int vote = 0;
  };

  struct Node {
    Rectangle rectangles[3];  ///< Unused ones are all zero.
    bool tilted = false;
    float threshold = 0;             ///< Haar: go left when the normalised feature is below it.
    std::uint32_t patterns[8] = {};  ///< LBP: go left when the pattern's bit is set.
    Branch left;
    Branch right;
  };

  /// A window passes when its trees' votes add up to at least the threshold. Votes are in fixed point, so
  /// that their sum is the same in any order, on any device.
  struct Stage {
    int first_tree = 0;
    int end_tree = 0;
    int threshold = 0;
  };

  Size window;
  bool is_lbp = false;
  bool has_tilted = false;
  std::vector<Stage> stages;
  std::vector<int> roots;  ///< Where each tree's nodes start, and then where the last one's end.
  std::vector<Node> nodes;
};

/// One picture at one scale. Window (column, row) starts at pixel (column, row) * step of the resized
/// picture.
struct CascadeLevel {
  int picture = 0;
  Size size;
  int step = 1;  ///< 1 or 2.
  int columns = 0;
  int rows = 0;
};

/// A window that passed every stage.
struct CascadeHit {
  int level = 0;
  int row = 0;
  int column = 0;

  auto operator<=>(const CascadeHit&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

class Queue;
class Scratch;

/// A cascade prepared for one device. Threads may share it.
class CascadeScanner {
 public:
  virtual ~CascadeScanner() = default;

  /// The hits, in order. A window is not tried if the first stage rejected the one to its left.
  virtual std::vector<CascadeHit> scan(Queue& queue, Scratch& scratch, std::span<const DeviceImage> pictures,
                                       std::span<const CascadeLevel> levels) const = 0;
};

/// A channel's weight in grey, out of 2^15.
MIEN_PORTABLE constexpr int grey_weight(int channel) {
  return channel == 0 ? 9798 : channel == 1 ? 19235 : 3735;
}

MIEN_PORTABLE std::uint8_t grey_of(const std::uint8_t* rgb) {
  int sum = 1 << 14;
  for (int c = 0; c < kRgb; ++c) sum += rgb[c] * grey_weight(c);
  return static_cast<std::uint8_t>(sum >> 15);
}

/// One position of a bilinear resize: `first`, moved toward `second` by `weight` / 256.
struct ResizeTap {
  int first = 0;
  int second = 0;
  int weight = 0;
};

MIEN_PORTABLE ResizeTap resize_tap(int position, int inputs, int outputs) {
  // Volatile keeps the product from fusing with the subtraction, which would round ties differently.
  const volatile double centre = 1 / (static_cast<double>(outputs) / inputs) * (position + 0.5);
  const double source = centre - 0.5;
  const int first = static_cast<int>(std::floor(source));
  if (first < 0) return {};
  if (first >= inputs - 1) return {inputs - 1, inputs - 1, 0};
  return {first, first + 1, static_cast<int>(std::rint((source - first) * 256))};
}

MIEN_PORTABLE std::uint32_t blend_tap(std::uint32_t first, std::uint32_t second, int weight) {
  return first * (256 - weight) + second * weight;
}

MIEN_PORTABLE std::uint32_t resized_grey(const std::uint8_t* grey, int width, ResizeTap row,
                                         ResizeTap column) {
  const std::uint8_t* upper = grey + static_cast<std::size_t>(row.first) * width;
  const std::uint8_t* lower = grey + static_cast<std::size_t>(row.second) * width;
  return (blend_tap(blend_tap(upper[column.first], lower[column.first], row.weight),
                    blend_tap(upper[column.second], lower[column.second], row.weight), column.weight) +
          (1 << 15)) >>
         16;
}

/// The variance normalisation factor of a Haar feature, from the sums over the window inset by a pixel. 0 for
/// a window too flat to be tried: one whose standard deviation is 10 or less.
MIEN_PORTABLE float contrast_factor(std::uint32_t sum, std::uint32_t squares, int area) {
  const std::int64_t spread = std::int64_t{area} * squares - std::int64_t{sum} * sum;
  if (spread <= std::int64_t{100} * area * area) return 0;
  return static_cast<float>(1 / std::sqrt(static_cast<double>(spread)));
}

/// The local binary pattern of nine cell sums, given row by row: clockwise from the top left, highest bit
/// first.
MIEN_PORTABLE int pattern_of(const std::uint32_t (&cells)[9]) {
  const auto bit = [&](int cell, int place) { return cells[cell] >= cells[4] ? 1 << place : 0; };
  return bit(0, 7) | bit(1, 6) | bit(2, 5) | bit(5, 4) | bit(8, 3) | bit(7, 2) | bit(6, 1) | bit(3, 0);
}

/// How the fast back ends keep the integral images of one tile. With a step of 2 each row has its even
/// columns first and then its odd ones, so that neighbouring windows always read neighbouring words.
struct IntegralLayout {
  int step = 1;
  int half_stride = 0;  ///< A row has twice this many words.
  int tilted_offset = 0;

  MIEN_PORTABLE int place(int x, int y) const {
    return 2 * y * half_stride + (step == 2 ? x % 2 * half_stride + x / 2 : x);
  }
};

/// A Haar node with its corners as offsets from a window's first word. Each rectangle's sum is corner 0 -
/// corner 1 - corner 2 + corner 3.
struct alignas(16) PlacedHaar {
  int corners[3][4];
  float weights[3];
  float threshold;
  Cascade::Branch left;
  Cascade::Branch right;
};

/// An LBP node with the corners of its cells, row by row, as offsets from a window's first word.
struct alignas(16) PlacedLbp {
  int corners[16];
  std::uint32_t patterns[8];
  Cascade::Branch left;
  Cascade::Branch right;
};

std::vector<PlacedHaar> place_haar(const Cascade& cascade, const IntegralLayout& layout);
std::vector<PlacedLbp> place_lbp(const Cascade& cascade, const IntegralLayout& layout);

}  // namespace mien::compute
