#pragma once

/// Marks a function that both host code and CUDA kernels call.
#ifdef __CUDACC__
#define MIEN_PORTABLE __host__ __device__ inline
#else
#define MIEN_PORTABLE inline
#endif

namespace mien {

template <typename T>
MIEN_PORTABLE constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <typename T>
MIEN_PORTABLE constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

}  // namespace mien
