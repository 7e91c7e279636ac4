// Exact search by an int8 scan and a float32 rerank.
//
// A warp holds 32 rows in registers and multiplies them by eight queries at a time on the integer tensor
// cores. With a few queries the scan is memory-bound; with many it is limited by testing each product. With r
// = s(a + e) and q = t(b + f) for bytes a and b, r.q differs from st(a.b) by at most st(|e||b + f| + |a||f|).
// A row that cannot reach the k-th nearest so far with that margin is dropped; the rest are scored as in the
// plain search.

#include <cfloat>

#include "backends/cuda/search/search.cuh"

namespace mien::cuda {
namespace {

constexpr int kStep = 32;  // Dimensions in one product.

struct Rounding {
  float scale;
  float length;  // The norm of the bytes. Like the error's norm, it is infinite if a value is not finite.
  float error;
};

/// Quantizes a vector, or zeros if it is null, with a whole warp. Calls `store(index, word)` for every four
/// bytes.
template <typename Store>
__device__ Rounding quantise(const float* values, int dimensions, int depth, const Store& store) {
  constexpr float kLeastScale = 1e-30F;
  const auto value = [&](int d) { return values != nullptr && d < dimensions ? values[d] : 0; };
  float largest = 0;
  for (int d = lane_index(); d < depth; d += kWarpSize) largest = fmaxf(largest, fabsf(value(d)));
  const float scale =
      fmaxf(warp_reduce(largest, [](float a, float b) { return fmaxf(a, b); }) / 127, kLeastScale);
  float squares = 0;
  float errors = 0;
  for (int index = lane_index(); index < depth / 4; index += kWarpSize) {
    unsigned word = 0;
    for (int i = 0; i < 4; ++i) {
      const float exact = __fdiv_rn(value(4 * index + i), scale);
      const float rounded = rintf(exact);
      squares += rounded * rounded;
      errors += (exact - rounded) * (exact - rounded);
      word |= (static_cast<int>(rounded) & 0xFFU) << 8 * i;
    }
    store(index, word);
  }
  return {scale, fminf(sqrtf(warp_sum(squares)), INFINITY), fminf(sqrtf(warp_sum(errors)), INFINITY)};
}

__device__ const float* row_of(const compute::Matrix& matrix, int row) {
  return row < matrix.count ? matrix.values.as<float>() + std::size_t{1} * row * matrix.dimensions : nullptr;
}

__global__ void quantise_rows(const ByteRows bytes) {
  const int place = blockIdx.x * kWarps + warp_index();
  unsigned* half_tile = bytes.words + std::size_t{1} * (place / 16) * bytes.depth * 4;
  const Rounding rounding = quantise(row_of(bytes.rows, bytes.row_at(place)), bytes.rows.dimensions,
                                     bytes.depth, [&](int index, unsigned word) {
                                       half_tile[(index / 8 * kWarpSize + place % 8 * 4 + index % 4) * 4 +
                                                 index / 4 % 2 * 2 + place / 8 % 2] = word;
                                     });
  if (lane_index() != 0) return;
  bytes.scales[place] = rounding.scale;
  // Floats that are not negative are ordered like their bits.
  if (rounding.length > bytes.extremes[0])
    atomicMax(reinterpret_cast<int*>(bytes.extremes), __float_as_int(rounding.length));
  if (rounding.error > bytes.extremes[1])
    atomicMax(reinterpret_cast<int*>(bytes.extremes + 1), __float_as_int(rounding.error));
}

__global__ void quantise_queries(const __grid_constant__ RerankSearch rerank) {
  constexpr float kFloatError = 2e-5F;  // A bound on all float rounding, as a fraction of |r||q|.
  constexpr float kWidestMargin = 1e9F;
  const int query = blockIdx.x * kWarps + warp_index();
  unsigned* group = rerank.words + query / RerankSearch::kGroup * rerank.bytes.depth * 2;
  const Rounding own =
      quantise(row_of(rerank.queries, query), rerank.queries.dimensions, rerank.bytes.depth,
               [&](int index, unsigned word) {
                 group[(index / 16 * kWarpSize + query % 8 * 4 + index % 4) * 4 + index / 4 % 4] = word;
               });
  if (lane_index() != 0) return;
  const float length = rerank.bytes.extremes[0];
  const float error = rerank.bytes.extremes[1];
  const float margin =
      (error + kFloatError * (length + error)) * (own.length + own.error) + length * own.error;
  const bool is_sound = margin < kWidestMargin;
  rerank.scales[query] = own.scale;
  rerank.tests[query] = {is_sound ? static_cast<int>(margin) + 2 : 0,
                         is_sound && query < rerank.queries.count ? -INFINITY : INFINITY};
  rerank.counts[query] = is_sound ? 0 : RerankSearch::kCapacity + 1;
}

/// sums += a (16x32) * b (32x8)
__device__ void multiply_bytes(int (&sums)[4], const uint4& a, unsigned b0, unsigned b1) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
#else
  const auto quarter = [&](int first, unsigned left, unsigned right) {
    asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+r"(sums[first]), "+r"(sums[first + 1])
        : "r"(left), "r"(right));
  };
  quarter(0, a.x, b0);
  quarter(2, a.y, b0);
  quarter(0, a.z, b1);
  quarter(2, a.w, b1);
#endif
}

__device__ __noinline__ void add_candidate(const RerankSearch& rerank, int query, int place) {
  const int row = rerank.bytes.row_at(place);
  if (row >= rerank.bytes.rows.count || query >= rerank.queries.count ||
      rerank.counts[query] > RerankSearch::kCapacity)
    return;
  const int slot = atomicAdd(rerank.counts + query, 1);
  if (slot < RerankSearch::kCapacity) rerank.candidates[query * RerankSearch::kCapacity + slot].row = row;
}

template <int kSteps>
__global__ void __launch_bounds__(kThreads) scan(const __grid_constant__ RerankSearch rerank) {
  const int tile = rerank.begin + blockIdx.x * kWarps + warp_index();
  if (tile >= rerank.end) return;
  const uint4* words =
      reinterpret_cast<const uint4*>(rerank.bytes.words) + std::size_t{2} * tile * kSteps * kWarpSize;
  uint4 rows[2][kSteps];
#pragma unroll
  for (int i = 0; i < 2 * kSteps; ++i)
    rows[i / kSteps][i % kSteps] = __ldcs(words + i * kWarpSize + lane_index());
  const int place = tile * ByteRows::kTile + lane_index() / 4;
  float scales[4];
#pragma unroll
  for (int i = 0; i < 4; ++i) scales[i] = __ldcs(rerank.bytes.scales + place + 8 * i);

  const uint4* queries = reinterpret_cast<const uint4*>(rerank.words) + lane_index();
#pragma unroll 2
  for (int first = 0; first < rerank.queries.count; first += RerankSearch::kGroup) {
    const int query = first + lane_index() % 4 * 2;
    const int4 tests = __ldg(reinterpret_cast<const int4*>(rerank.tests + query));
    int sums[2][4] = {{tests.x, tests.z, tests.x, tests.z}, {tests.x, tests.z, tests.x, tests.z}};
#pragma unroll
    for (int step = 0; step < kSteps; step += 2, queries += kWarpSize) {
      const uint4 b = __ldg(queries);
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        multiply_bytes(sums[half], rows[half][step], b.x, b.y);
        multiply_bytes(sums[half], rows[half][step + 1], b.z, b.w);
      }
    }
    const auto passes = [&](int i) {
      return static_cast<float>(sums[i / 4][i % 4]) * scales[i / 2] >=
             __int_as_float(i % 2 == 0 ? tests.y : tests.w);
    };
    bool any = false;
#pragma unroll
    for (int i = 0; i < 8; ++i) any |= passes(i);
    if (any) {
      unsigned passed = 0;
#pragma unroll
      for (int i = 0; i < 8; ++i) passed |= passes(i) ? 1 << i : 0;
      for (int i = 0; i < 8; ++i) {
        if ((passed >> i & 1) != 0) add_candidate(rerank, query + i % 2, place + i / 2 * 8);
      }
    }
    __syncwarp();
  }
}

__global__ void rescore(const __grid_constant__ RerankSearch rerank) {
  const int query = blockIdx.y;
  const int count = rerank.counts[query];
  if (count > RerankSearch::kCapacity) return;
  for (int slot = blockIdx.x * kWarps + warp_index(); slot < count; slot += gridDim.x * kWarps) {
    compute::Neighbor& candidate = rerank.candidates[query * RerankSearch::kCapacity + slot];
    const float value = warp_similarity(compute::Metric::kDot, row_of(rerank.bytes.rows, candidate.row),
                                        row_of(rerank.queries, query), rerank.queries.dimensions);
    if (lane_index() == 0) candidate.similarity = value;
  }
}

__global__ void keep(const __grid_constant__ RerankSearch rerank) {
  constexpr float kUnderflow = ByteRows::kMostDepth * FLT_MIN;
  const int query = blockIdx.x;
  const int count = rerank.counts[query];
  compute::Neighbor* candidates = rerank.candidates + query * RerankSearch::kCapacity;
  compute::Neighbor* nearest = rerank.nearest + query * rerank.k;
  if (count > RerankSearch::kCapacity) {
    nearest->row = -1;
    rerank.tests[query].bar = INFINITY;
    return;
  }
  select_nearest([&](int slot) { return candidates[slot]; }, count, rerank.k, nearest);
  __syncthreads();
  for (int rank = threadIdx.x; rank < rerank.k; rank += kThreads) candidates[rank] = nearest[rank];
  if (threadIdx.x != 0) return;
  rerank.counts[query] = rerank.k;
  rerank.tests[query].bar = __fdiv_rd(nearest[rerank.k - 1].similarity - kUnderflow, rerank.scales[query]);
}

}  // namespace

Kernel<ByteRows> quantise_rows_kernel() { return {quantise_rows}; }
Kernel<RerankSearch> quantise_queries_kernel() { return {quantise_queries}; }
Kernel<RerankSearch> scan_kernel(int depth) {
  return {depth == 4 * kStep ? scan<4> : depth == 8 * kStep ? scan<8> : scan<16>};
}
Kernel<RerankSearch> rescore_kernel() { return {rescore}; }
Kernel<RerankSearch> keep_kernel() { return {keep}; }

}  // namespace mien::cuda
