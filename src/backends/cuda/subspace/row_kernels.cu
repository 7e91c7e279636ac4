// All but the projection are memory-bound. Sums are taken in an order that depends on a row's length alone,
// so a face's result is the same in any batch.

#include "backends/cuda/reduce.cuh"
#include "backends/cuda/subspace/row_kernels.h"
#include "base/random.h"

namespace mien::cuda {
namespace {

__device__ float* row_at(const compute::Matrix& matrix, std::size_t row) {
  return matrix.values.as<float>() + row * matrix.dimensions;
}

/// Calls `use(index, value)` for this thread's share of a row, with several loads in flight.
template <typename Use>
__device__ void for_each_value(const float* row, int length, const Use& use) {
  constexpr int kLoads = 8;
  for (int first = threadIdx.x; first < length; first += kLoads * kThreads) {
    float values[kLoads];
#pragma unroll
    for (int i = 0; i < kLoads; ++i)
      values[i] = first + i * kThreads < length ? row[first + i * kThreads] : 0;
#pragma unroll
    for (int i = 0; i < kLoads; ++i) {
      if (first + i * kThreads < length) use(first + i * kThreads, values[i]);
    }
  }
}

__global__ void minmax_normalise(const Rows rows) {
  float* row = row_at(rows.matrix, blockIdx.x);
  float low = INFINITY;
  float high = -INFINITY;
  for_each_value(row, rows.matrix.dimensions, [&](int, float value) {
    low = fminf(low, value);
    high = fmaxf(high, value);
  });
  low = -block_max(-low);
  high = block_max(high);
  const float gain = high > low ? __frcp_rn(high - low) : 0;
  for_each_value(row, rows.matrix.dimensions, [&](int d, float value) { row[d] = (value - low) * gain; });
}

__global__ void normalise(const Rows rows) {
  float* row = row_at(rows.matrix, blockIdx.x);
  float square = 0;
  for_each_value(row, rows.matrix.dimensions, [&](int, float value) { square += value * value; });
  square = block_sum(square);
  const float gain = square > 0 ? __frsqrt_rn(square) : 0;
  for_each_value(row, rows.matrix.dimensions, [&](int d, float value) { row[d] = value * gain; });
}

__global__ void subtract(const Rows rows) {
  float* row = row_at(rows.matrix, blockIdx.x);
  for_each_value(row, rows.matrix.dimensions,
                 [&](int d, float value) { row[d] = value - __ldg(rows.other.as<float>() + d); });
}

__global__ void average(const Rows rows) {
  static_assert(kAveragedColumns == kWarpSize);
  __shared__ float sums[kWarps][kWarpSize];
  const int column = blockIdx.x * kWarpSize + lane_index();
  const bool exists = column < rows.matrix.dimensions;
  float sum = 0;
  if (exists) {
#pragma unroll 16
    for (int row = warp_index(); row < rows.matrix.count; row += kWarps)
      sum += row_at(rows.matrix, row)[column];
  }
  sums[warp_index()][lane_index()] = sum;
  __syncthreads();
  if (warp_index() != 0 || !exists) return;
  for (int warp = 1; warp < kWarps; ++warp) sum += sums[warp][lane_index()];
  rows.other.as<float>()[column] = sum / static_cast<float>(rows.matrix.count);
}

__global__ void halve(const Rows rows) {
  const int length = rows.matrix.dimensions;
  __half* out = rows.other.as<__half>() + std::size_t{blockIdx.x} * half_pitch(rows.matrix);
  for_each_value(row_at(rows.matrix, blockIdx.x), length,
                 [&](int d, float value) { out[d] = __float2half(value); });
  if (const int d = length + threadIdx.x; d < half_pitch(rows.matrix)) out[d] = __float2half(0);
}

__global__ void reverse(const Rows rows) {
  float* out = rows.other.as<float>() + std::size_t{blockIdx.x} * rows.matrix.dimensions;
  for_each_value(row_at(rows.matrix, rows.matrix.count - 1 - blockIdx.x), rows.matrix.dimensions,
                 [&](int d, float value) { out[d] = value; });
}

/// A block holds a tile of sums in each thread's registers, and its threads split the depth.
__global__ void __launch_bounds__(kThreads) project(const Projection job) {
  constexpr int kTile = Projection::kTile;
  __shared__ float of_warp[kWarps][kTile * kTile];
  const int depth = job.basis.dimensions;
  const int group = job.basis.count / gridDim.z;
  const int first_row = blockIdx.x * kTile;
  const int first_vector = blockIdx.z * group + blockIdx.y * kTile;
  const int end_vector = (blockIdx.z + 1) * group;

  float sums[kTile][kTile] = {};
#pragma unroll 2
  for (int d = threadIdx.x; d < depth; d += kThreads) {
    float vectors[kTile];
#pragma unroll
    for (int j = 0; j < kTile; ++j)
      vectors[j] = __ldg(row_at(job.basis, min(first_vector + j, end_vector - 1)) + d);
#pragma unroll
    for (int i = 0; i < kTile; ++i) {
      const float value =
          __ldg(row_at(job.rows, min(first_row + i, job.rows.count - 1)) + blockIdx.z * depth + d);
#pragma unroll
      for (int j = 0; j < kTile; ++j) sums[i][j] += value * vectors[j];
    }
  }
#pragma unroll
  for (int i = 0; i < kTile * kTile; ++i) {
    const float sum = warp_sum(sums[i / kTile][i % kTile]);
    if (lane_index() == 0) of_warp[warp_index()][i] = sum;
  }
  __syncthreads();
  const int row = first_row + threadIdx.x / kTile;
  const int vector = first_vector + threadIdx.x % kTile;
  if (threadIdx.x >= kTile * kTile || row >= job.rows.count || vector >= end_vector) return;
  float sum = 0;
  for (const auto& own : of_warp) sum += own[threadIdx.x];
  job.weights[static_cast<std::size_t>(row) * job.basis.count + vector] = sum * job.gain;
}

__global__ void check_eigenvector(const EigenCheck check) {
  const float* image = check.images + std::size_t{blockIdx.x} * check.vectors.dimensions;
  float residual = 0;
  float square = 0;
  for_each_value(row_at(check.vectors, blockIdx.x), check.vectors.dimensions, [&](int d, float value) {
    const float gap = image[d] - check.values[blockIdx.x] * value;
    residual += gap * gap;
    square += value * value;
  });
  const float2 errors = {sqrtf(block_sum(residual)), sqrtf(block_sum(square))};
  if (threadIdx.x == 0) check.errors[blockIdx.x] = errors;
}

__global__ void add_jitter(const compute::Matrix matrix) {
  if (thread_index() < matrix.count) row_at(matrix, thread_index())[thread_index()] *= 1 + 1e-5F;
}

__global__ void randomise(const RandomFill fill) {
  const std::size_t index = std::size_t{blockIdx.x} * kThreads + threadIdx.x;
  if (index < floats_of(fill.matrix))
    fill.matrix.values.as<float>()[index] = fill.limit * random_signed(fill.seed, index);
}

}  // namespace

Kernel<Rows> minmax_kernel() { return {minmax_normalise}; }
Kernel<Rows> normalise_kernel() { return {normalise}; }
Kernel<Rows> subtract_kernel() { return {subtract}; }
Kernel<Rows> average_kernel() { return {average}; }
Kernel<Rows> halve_kernel() { return {halve}; }
Kernel<Rows> reverse_kernel() { return {reverse}; }
Kernel<Projection> project_kernel() { return {project}; }
Kernel<EigenCheck> eigen_check_kernel() { return {check_eigenvector}; }
Kernel<compute::Matrix> add_jitter_kernel() { return {add_jitter}; }
Kernel<RandomFill> randomise_kernel() { return {randomise}; }

}  // namespace mien::cuda
