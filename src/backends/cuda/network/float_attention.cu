// Products and attention over stacks of any layout and type, in float arithmetic. A block computes a tile of
// 64x64 results, and a thread 4x4 of them. Attention takes 64 keys at a time and rescales what it has summed
// whenever a higher score appears, so the scores never reach memory.

#include <cfloat>

#include "backends/cuda/network/attention_kernels.h"
#include "backends/cuda/network/operand.cuh"
#include "backends/cuda/reduce.cuh"

namespace mien::cuda {
namespace {

constexpr int kOwn = 4;
constexpr int kRowTeam = kStackTile / kOwn;  // The threads that share a row.
constexpr int kChunk = 16;                   // The depth that is in shared memory at once.
static_assert(kRowTeam * kRowTeam == kThreads);

using Sums = float[kOwn][kOwn];
using Chunk = float[kChunk][kStackTile + kOwn];

/// One matrix of a stack from some row and column on, with zeros past its edges.
struct Part {
  Operand operand;
  int origin;
  int rows;
  int columns;
  int row_stride;
  int column_stride;

  __device__ static Part of(const Stack& stack, int matrix, int row, int column) {
    const graph::Matrices& shape = stack.shape;
    return {stack.operand,    shape.place(matrix, row, column),
            shape.rows - row, shape.columns - column,
            shape.row_stride, shape.column_stride};
  }
  __device__ Part transposed() const { return {operand, origin, columns, rows, column_stride, row_stride}; }
  __device__ bool has(int row, int column) const { return row < rows && column < columns; }
  __device__ int place(int row, int column) const {
    return origin + row * row_stride + column * column_stride;
  }
  __device__ float at(int row, int column) const {
    return has(row, column) ? read(operand, blockIdx.y, place(row, column)) : 0;
  }
};

/// The block's place in the output.
struct Tile {
  int matrix;
  int row;
  int column;

  __device__ explicit Tile(const graph::Matrices& out) {
    const int across = divide_up(out.columns, int{kStackTile});
    const int tile = blockIdx.x % tiles_in(out);
    matrix = blockIdx.x / tiles_in(out);
    row = tile / across * kStackTile;
    column = tile % across * kStackTile;
  }
};

__device__ int own_row(int i) { return threadIdx.x / kRowTeam * kOwn + i; }
__device__ int own_column(int j) { return threadIdx.x % kRowTeam * kOwn + j; }

/// Copies kChunk rows from `first` on. Neighbouring threads read along the axis that is nearer in memory.
__device__ __noinline__ void fetch(const Part& part, int first, Chunk& chunk) {
  const bool along_rows = abs(part.column_stride) <= abs(part.row_stride);
#pragma unroll
  for (int index = threadIdx.x; index < kChunk * kStackTile; index += kThreads) {
    const int row = along_rows ? index / kStackTile : index % kChunk;
    const int column = along_rows ? index % kStackTile : index / kChunk;
    chunk[row][column] = part.at(first + row, column);
  }
}

/// sums += left' right
__device__ void add_chunk(Sums& sums, const Chunk& left, const Chunk& right) {
#pragma unroll 4
  for (int d = 0; d < kChunk; ++d) {
#pragma unroll
    for (int i = 0; i < kOwn; ++i) {
#pragma unroll
      for (int j = 0; j < kOwn; ++j) sums[i][j] += left[d][own_row(i)] * right[d][own_column(j)];
    }
  }
}

/// sums += a b
__device__ void add_product(Sums& sums, const Part& a, const Part& b, Chunk (&room)[2]) {
  for (int first = 0; first < a.columns; first += kChunk) {
    __syncthreads();
    fetch(a.transposed(), first, room[0]);
    fetch(b, first, room[1]);
    __syncthreads();
    add_chunk(sums, room[0], room[1]);
  }
}

__device__ void store(const Sums& sums, const Part& out) {
#pragma unroll
  for (int i = 0; i < kOwn; ++i) {
#pragma unroll
    for (int j = 0; j < kOwn; ++j) {
      if (out.has(own_row(i), own_column(j)))
        write(out.operand, blockIdx.y, out.place(own_row(i), own_column(j)), sums[i][j]);
    }
  }
}

__global__ void __launch_bounds__(kThreads) product(const __grid_constant__ ProductStep step) {
  __shared__ __align__(16) Chunk room[2];
  const Tile tile(step.out.shape);
  await_previous_kernel();
  Sums sums = {};
  add_product(sums, Part::of(step.a, tile.matrix, tile.row, 0), Part::of(step.b, tile.matrix, 0, tile.column),
              room);
  store(sums, Part::of(step.out, tile.matrix, tile.row, tile.column));
}

__global__ void __launch_bounds__(kThreads) float_attention(const __grid_constant__ AttentionStep step) {
  __shared__ __align__(16) Chunk room[2];
  __shared__ __align__(16) Chunk weights[kStackTile / kChunk];  // [key][query]
  const Tile tile(step.out.shape);
  await_previous_kernel();

  Sums sums = {};
  float highest[kOwn] = {-FLT_MAX, -FLT_MAX, -FLT_MAX, -FLT_MAX};
  float totals[kOwn] = {};
  for (int first = 0; first < step.keys.shape.rows; first += kStackTile) {
    const Part keys = Part::of(step.keys, tile.matrix, first, 0);
    const Part bias = Part::of(step.bias, tile.matrix, tile.row, first);
    Sums scores = {};
    add_product(scores, Part::of(step.queries, tile.matrix, tile.row, 0), keys.transposed(), room);
#pragma unroll
    for (int i = 0; i < kOwn; ++i) {
      float high = highest[i];
#pragma unroll
      for (int j = 0; j < kOwn; ++j) {
        const float added = step.bias.operand.data != nullptr ? bias.at(own_row(i), own_column(j)) : 0;
        scores[i][j] = own_column(j) < keys.rows ? scores[i][j] * step.scale + added : -INFINITY;
        high = fmaxf(high, scores[i][j]);
      }
      high = warp_reduce<kRowTeam>(high, [](float a, float b) { return fmaxf(a, b); });
      const float fade = expf(highest[i] - high);
      highest[i] = high;
      totals[i] *= fade;
#pragma unroll
      for (int j = 0; j < kOwn; ++j) {
        const float weight = expf(scores[i][j] - high);
        weights[own_column(j) / kChunk][own_column(j) % kChunk][own_row(i)] = weight;
        totals[i] += weight;
        sums[i][j] *= fade;
      }
    }
    const Part values = Part::of(step.values, tile.matrix, first, tile.column);
    for (int key = 0; key < min(keys.rows, kStackTile); key += kChunk) {
      __syncthreads();
      fetch(values, key, room[0]);
      __syncthreads();
      add_chunk(sums, weights[key / kChunk], room[0]);
    }
  }
#pragma unroll
  for (int i = 0; i < kOwn; ++i) {
    const float total = warp_sum<kRowTeam>(totals[i]);
#pragma unroll
    for (float& sum : sums[i]) sum = total == 0 ? 0 : sum / total;
  }
  store(sums, Part::of(step.out, tile.matrix, tile.row, tile.column));
}

}  // namespace

Kernel<ProductStep> product_kernel() { return {product}; }
Kernel<AttentionStep> float_attention_kernel() { return {float_attention}; }

}  // namespace mien::cuda
