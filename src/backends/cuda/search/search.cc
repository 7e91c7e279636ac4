#include "backends/cuda/search/search.h"

#include <algorithm>

#include "backends/cuda/queue.h"
#include "backends/cuda/search/search_kernels.h"

namespace mien::cuda {

using compute::Neighbor;

std::vector<Neighbor> search_by(compute::Metric metric, compute::Queue& queue, compute::Scratch& scratch,
                                const compute::Matrix& rows, const compute::Matrix& queries, int k) {
  constexpr int kMaxScores = 1 << 26;
  std::vector<Neighbor> nearest(static_cast<std::size_t>(queries.count) * k);
  if (nearest.empty()) return nearest;
  const std::span bytes = std::as_writable_bytes(std::span(nearest));
  const int group = std::clamp(kMaxScores / rows.count, 1, queries.count);
  const compute::Address results = scratch.reserve(queue, bytes.size() + sizeof(float) * group * rows.count);
  for (int first = 0; first < queries.count; first += group) {
    const Search search = {metric,
                           rows,
                           rows_of(queries, first, std::min(first + group, queries.count)),
                           (results + bytes.size()).as<float>(),
                           k,
                           results.as<Neighbor>() + std::ptrdiff_t{first} * k};
    // A small gallery cannot fill the GPU, so its queries are split among blocks too.
    const unsigned blocks = blocks_for(std::int64_t{32} * rows.count);
    const int shares = std::clamp(static_cast<int>(2048 / blocks), 1, search.queries.count);
    score_kernel()(dim3(blocks, shares), search).launch(stream_of(queue));
    select_kernel()(search.queries.count, search).launch(stream_of(queue));
  }
  queue.download(results, bytes);
  return nearest;
}

}  // namespace mien::cuda
