#pragma once

#include "backends/cpu/kernels.h"
#include "compute/device.h"

namespace mien::cpu {

/// Updates a top-k heap, which keeps the nearest neighbours so far with the farthest of them first.
void offer(std::span<compute::Neighbor> heap, const compute::Neighbor& neighbor);

/// Queue::search, with the similarities that `compare` gives.
std::vector<compute::Neighbor> search_by(decltype(Kernels::dot_rows) compare, const compute::Matrix& rows,
                                         const compute::Matrix& queries, int k, int threads);

}  // namespace mien::cpu
