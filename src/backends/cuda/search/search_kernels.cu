// The plain search: every score is written, and then the nearest are picked.

#include "backends/cuda/search/search.cuh"

namespace mien::cuda {
namespace {

/// Each row is read from memory once, and stays in the cache for all the queries.
__global__ void score(const Search search) {
  const int row = blockIdx.x * kWarps + warp_index();
  if (row >= search.rows.count) return;
  const std::size_t dimensions = search.rows.dimensions;
  for (std::size_t query = blockIdx.y; query < search.queries.count; query += gridDim.y) {
    const float value = warp_similarity(search.metric, search.rows.values.as<float>() + row * dimensions,
                                        search.queries.values.as<float>() + query * dimensions, dimensions);
    if (lane_index() == 0) search.scores[query * search.rows.count + row] = value;
  }
}

__global__ void pick(const Search search) {
  const float* scores = search.scores + std::size_t{blockIdx.x} * search.rows.count;
  select_nearest(
      [&](int row) {
        return compute::Neighbor{row, scores[row]};
      },
      search.rows.count, search.k, search.nearest + std::size_t{blockIdx.x} * search.k);
}

}  // namespace

Kernel<Search> score_kernel() { return {score}; }
Kernel<Search> select_kernel() { return {pick}; }

}  // namespace mien::cuda
