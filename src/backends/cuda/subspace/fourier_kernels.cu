// Fourier transforms of rows or columns. A block copies a few neighbouring lines into shared memory, as
// [place][line], and transforms them there by Stockham's passes of radix 16, which need no reordering. A
// thread holds 16 values in a pass. The inverse is the conjugate of the conjugate's transform. Each value is
// read from device memory once, and written once. It differs from the reference by rounding.

#include "backends/cuda/subspace/fft.cuh"
#include "backends/cuda/subspace/fourier_kernels.h"

namespace mien::cuda {
namespace {

constexpr int kTile = FourierLines::kTile;
constexpr int kHeld = kTile / kThreads;

/// Spreads strided accesses over the banks.
constexpr int padded(int index) { return index + index / 16; }

/// One pass: combines each kRadix transforms of length `done` into one.
template <int kRadix>
__device__ void join(float2* tile, int lines, int done) {
  constexpr int kButterflies = kHeld / kRadix;
  const int span = done * lines;
  float2 held[kButterflies][kRadix];
#pragma unroll
  for (int i = 0; i < kButterflies; ++i) {
    const int index = i * kThreads + threadIdx.x;
    const int frequency = index % span / lines;
    const float half_turns = -2.F / kRadix * static_cast<float>(frequency) / static_cast<float>(done);
    float2 turned[kRadix];
#pragma unroll
    for (int r = 0; r < kRadix; ++r) {
      float2 twiddle = {1, 0};
      if (r > 0 && done > 1) sincospif(half_turns * static_cast<float>(r), &twiddle.y, &twiddle.x);
      turned[r] = times(tile[padded(index + r * (kTile / kRadix))], twiddle);
    }
    fft<kRadix, -1>(turned, held[i]);
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < kButterflies; ++i) {
    const int index = i * kThreads + threadIdx.x;
    const int first = index / span * span * kRadix + index % span;
#pragma unroll
    for (int r = 0; r < kRadix; ++r) tile[padded(first + r * span)] = held[i][r];
  }
  __syncthreads();
}

__global__ void __launch_bounds__(kThreads) transform_lines(const __grid_constant__ FourierLines job) {
  __shared__ float2 tile[padded(kTile)];
  const int width = job.size.width;
  const int length = job.down ? job.size.height : width;
  const int lines = kTile / length;

  // The block's values are a rectangle, which neighbouring threads cross from left to right.
  const int columns = job.down ? lines : width;
  const int shift = __ffs(columns) - 1;
  const unsigned strip = blockIdx.x % (width / columns);
  float2* const corner = job.values + std::size_t{blockIdx.x - strip} * kTile + strip * columns;
  const auto in_grid = [&](int i) -> float2& { return corner[(i >> shift) * width + (i & (columns - 1))]; };
  const auto in_tile = [&](int i) -> float2& {
    return tile[padded(job.down ? i : (i & (columns - 1)) * lines + (i >> shift))];
  };
  const float sign = job.direction == compute::Direction::kForward ? 1 : -1;
  const auto mirrored = [sign](float2 value) { return float2{value.x, sign * value.y}; };

#pragma unroll
  for (int i = 0; i < kTile; i += kThreads) in_tile(i + threadIdx.x) = mirrored(in_grid(i + threadIdx.x));
  __syncthreads();
  int done = 1;
  for (; done * kHeld <= length; done *= kHeld) join<kHeld>(tile, lines, done);
  if (length == 8 * done) join<8>(tile, lines, done);
  if (length == 4 * done) join<4>(tile, lines, done);
  if (length == 2 * done) join<2>(tile, lines, done);
#pragma unroll
  for (int i = 0; i < kTile; i += kThreads) in_grid(i + threadIdx.x) = mirrored(in_tile(i + threadIdx.x));
}

}  // namespace

Kernel<FourierLines> fourier_kernel() { return {transform_lines}; }

}  // namespace mien::cuda
