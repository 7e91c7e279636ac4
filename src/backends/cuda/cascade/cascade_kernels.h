#pragma once

#include "backends/cuda/runtime.h"
#include "compute/cascade.h"

namespace mien::cuda {

/// The windows that one block scans.
inline constexpr int kCascadeColumns = 32;
inline constexpr int kCascadeRows = 16;

struct GreyPicture {
  compute::DeviceImage source;
  std::uint8_t* grey = nullptr;
};

struct ScannedLevel {
  compute::CascadeLevel level;
  int first_block = 0;

  MIEN_PORTABLE int blocks_across() const { return divide_up(level.columns, int{kCascadeColumns}); }
  MIEN_PORTABLE int blocks() const { return blocks_across() * divide_up(level.rows, int{kCascadeRows}); }
};

struct CascadeScan {
  Size window;
  bool is_lbp = false;
  bool has_tilted = false;
  int stage_count = 0;
  const compute::Cascade::Stage* stages = nullptr;
  const int* roots = nullptr;
  const void* nodes[2] = {};  ///< For each step, with the corner offsets of its layout.
  compute::IntegralLayout layouts[2];

  const GreyPicture* pictures = nullptr;
  int picture_count = 0;
  const ScannedLevel* levels = nullptr;
  int level_count = 0;
  std::uint32_t* first_rejects = nullptr;  ///< [blocks][kCascadeRows]: a bit for each window.
  int* hit_count = nullptr;                ///< It may exceed `capacity`.
  compute::CascadeHit* hits = nullptr;
  int capacity = 0;
};

/// Any grid: x strides over pixels, and y over pictures.
Kernel<CascadeScan> grey_kernel();
/// A block for each tile. It tries every window, and notes which ones the first stage rejects.
/// Its shared memory is one table of the layout for LBP, and two for Haar.
Kernel<CascadeScan> cascade_kernel();
/// A thread for each hit. It sets the level to -1 for hits that a sequential scan would have skipped.
Kernel<CascadeScan> skip_kernel();

}  // namespace mien::cuda
