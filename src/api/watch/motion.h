#pragma once

#include <array>

#include "base/frame.h"

namespace mien::engine {

/// A frame's mean luma in cells that are smaller than the smallest face, and large enough to hide noise.
class MotionGrid {
 public:
  MotionGrid() = default;
  /// The frame has 8 bits.
  explicit MotionGrid(const Frame& frame);

  bool differs_from(const MotionGrid& other) const;

 private:
  static constexpr int kColumns = 64;
  static constexpr int kRows = 36;

  std::array<std::uint8_t, std::size_t{kColumns} * kRows> cells_{};
};

}  // namespace mien::engine
