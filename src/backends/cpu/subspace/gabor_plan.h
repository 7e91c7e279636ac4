#pragma once

#include <array>
#include <complex>
#include <vector>

#include "compute/gabor.h"

namespace mien::cpu {

/// The tables of the Gabor kernel.
struct GaborPlan {
  static constexpr Size kGrid = compute::gabor::kGrid;
  /// The vertical frequencies that any filter passes. Their count is a multiple of 8.
  static constexpr int kFirstRow = -52;
  static constexpr int kRows = 168;

  /// The pass band of one scale's filters along one axis. Frequencies are in cycles per grid.
  struct Band {
    int first = 0;
    int last = 0;
    std::vector<float> gains;  ///< [first to last][orientation]
  };

  GaborPlan();

  std::array<Band, compute::gabor::kScales> across;
  std::array<Band, compute::gabor::kScales> down;
  std::array<std::complex<float>, kGrid.height / 2> twiddles;  ///< Half a turn, anticlockwise.
  std::array<int, kGrid.height> reversed{};                    ///< Each index with its bits reversed.
};

/// One thread's scratch for a face's transform. Both are [real, imaginary][column][row].
struct GaborScratch {
  alignas(64) float columns[2][compute::gabor::kFace.width][GaborPlan::kRows];
  alignas(64) float spectrum[2][GaborPlan::kGrid.width][GaborPlan::kRows];
};

}  // namespace mien::cpu
