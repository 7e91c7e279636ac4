#pragma once

#include <optional>

#include "backends/cuda/network_kernels.h"

namespace mien::cuda {

/// Which stages a fused block has, and their maps. Pointers play no part.
struct BlockShape {
  FusedBlock block;
  bool has_stem = false;
  bool expands = false;
  bool projects = false;
};

/// The tiling that a model of the GPU expects to be fastest for so many images: large tiles recompute less of
/// their borders, and small ones keep more multiprocessors busy. Empty if no tile fits in shared memory.
/// Every tiling gives the same results.
std::optional<BlockTiling> choose_tiling(const BlockShape& shape, int images, const Gpu& gpu);

/// Those that fit in shared memory.
std::vector<BlockTiling> possible_tilings(const BlockShape& shape, const Gpu& gpu);
/// The model that `choose_tiling` goes by.
double estimate_cycles(const BlockShape& shape, const BlockTiling& tiling, int images, const Gpu& gpu);

}  // namespace mien::cuda
