#pragma once

// Code that the plain search and the quantized one share, so that they agree in every bit.

#include "backends/cuda/reduce.cuh"
#include "backends/cuda/search/search_kernels.h"

namespace mien::cuda {

/// The whole warp must call it.
__device__ inline float warp_similarity(compute::Metric metric, const float* row, const float* query,
                                        int dimensions) {
  float sum = 0;
#pragma unroll 4
  for (int d = lane_index(); d < dimensions; d += kWarpSize)
    sum = __fadd_rn(sum, compute::term_of(metric, row[d], query[d]));
  return similarity_of(metric, warp_sum(sum));
}

/// Writes the `k` nearest of `neighbor(0)` to `neighbor(count - 1)`. The whole block must call it. In each
/// round, every thread proposes the nearest remaining neighbour of its share, and only the winning thread
/// searches its share again.
template <typename Get>
__device__ void select_nearest(const Get& neighbor, int count, int k, compute::Neighbor* nearest) {
  using compute::Neighbor;
  __shared__ Neighbor best_of_warp[kWarps];
  const auto nearest_after = [&](const Neighbor& taken) {
    Neighbor best = {0, -INFINITY};
#pragma unroll 4
    for (int index = threadIdx.x; index < count; index += kThreads) {
      const Neighbor next = neighbor(index);
      if (is_nearer(taken, next) && is_nearer(next, best)) best = next;
    }
    return best;
  };
  Neighbor offer = nearest_after({-1, INFINITY});
  for (int rank = 0; rank < k; ++rank) {
    Neighbor best = offer;
    for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
      const Neighbor other = {__shfl_xor_sync(kWholeWarp, best.row, distance),
                              __shfl_xor_sync(kWholeWarp, best.similarity, distance)};
      if (is_nearer(other, best)) best = other;
    }
    if (lane_index() == 0) best_of_warp[warp_index()] = best;
    __syncthreads();
    for (const Neighbor& other : best_of_warp) {
      if (is_nearer(other, best)) best = other;
    }
    __syncthreads();
    if (threadIdx.x == 0) nearest[rank] = best;
    if (best.row == offer.row && rank + 1 < k) offer = nearest_after(best);
  }
}

}  // namespace mien::cuda
