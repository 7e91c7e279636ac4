#include "api/watch/motion.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace mien::engine {

MotionGrid::MotionGrid(const Frame& frame) {
  constexpr int kLinesInACell = 4;
  const auto [width, height] = frame.format.size;
  for (int row = 0; row < kRows; ++row) {
    for (int column = 0; column < kColumns; ++column) {
      const int left = column * width / kColumns;
      const int length = std::max((column + 1) * width / kColumns - left, 1);
      int sum = 0;
      for (int line = 0; line < kLinesInACell; ++line) {
        const std::size_t y = (row * kLinesInACell + line) * height / (kRows * kLinesInACell);
        const std::uint8_t* start = &frame.bytes[y * width + left];
        sum = std::accumulate(start, start + length, sum);
      }
      cells_[row * kColumns + column] = static_cast<std::uint8_t>(sum / (kLinesInACell * length));
    }
  }
}

bool MotionGrid::differs_from(const MotionGrid& other) const {
  constexpr int kNoise = 6;
  return !std::ranges::equal(cells_, other.cells_, [](int a, int b) { return std::abs(a - b) <= kNoise; });
}

}  // namespace mien::engine
