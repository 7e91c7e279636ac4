#pragma once

#include <cstdint>
#include <vector>

#include "compute/cascade.h"

namespace mien::cpu {

/// One row of windows in a tile. The integral images may be read up to a vector past the last window.
struct WindowScan {
  const compute::Cascade* cascade = nullptr;
  const compute::PlacedHaar* haar = nullptr;  ///< One of these two is null.
  const compute::PlacedLbp* lbp = nullptr;
  const std::int32_t* sums = nullptr;  ///< At the first window.
  const std::int32_t* squares = nullptr;
  int inset_corners[4] = {};  ///< The corners of the window, inset by a pixel.
  int count = 0;
  /// In and out: if `count` is whole vectors, it is updated for the window after the last.
  bool skips_first = false;
};

struct CascadeKernels {
  /// Appends the positions of the windows that pass every stage.
  void (*scan_row)(WindowScan& scan, std::vector<int>& hits);
  void (*make_grey)(const std::uint8_t* rgb, std::size_t pixels, std::uint8_t* grey);
  /// out = upper * (256 - weight) + lower * weight
  void (*blend_rows)(const std::uint8_t* upper, const std::uint8_t* lower, int weight, int count,
                     std::uint16_t* out);
};

const CascadeKernels& cascade_kernels(std::int64_t target);

}  // namespace mien::cpu
