#pragma once

// Sums and extremes over a warp or a block. Every thread must call, and every thread gets the result.

#include <functional>

#include "backends/cuda/network/operand.cuh"

namespace mien::cuda {

/// With a smaller width, over each team of so many neighbouring lanes.
template <int kWidth = kWarpSize, typename Combine>
__device__ float warp_reduce(float value, Combine combine) {
#pragma unroll
  for (int distance = kWidth / 2; distance > 0; distance /= 2)
    value = combine(value, __shfl_xor_sync(kWholeWarp, value, distance));
  return value;
}

template <typename Combine>
__device__ float block_reduce(float value, Combine combine) {
  __shared__ float of_warp[kWarps];
  value = warp_reduce(value, combine);
  if (lane_index() == 0) of_warp[warp_index()] = value;
  __syncthreads();
  value = of_warp[0];
#pragma unroll
  for (int warp = 1; warp < kWarps; ++warp) value = combine(value, of_warp[warp]);
  __syncthreads();
  return value;
}

template <int kWidth = kWarpSize>
__device__ float warp_sum(float value) {
  return warp_reduce<kWidth>(value, std::plus<float>());
}
__device__ inline float block_sum(float value) { return block_reduce(value, std::plus<float>()); }
__device__ inline float block_max(float value) {
  return block_reduce(value, [](float a, float b) { return fmaxf(a, b); });
}

}  // namespace mien::cuda
