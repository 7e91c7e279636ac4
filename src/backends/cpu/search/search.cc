#include "backends/cpu/search/search.h"

#include <algorithm>
#include <array>

#include "backends/cpu/parallel.h"

namespace mien::cpu {

using compute::Neighbor;

void offer(std::span<Neighbor> heap, const Neighbor& neighbor) {
  if (!is_nearer(neighbor, heap.front())) return;
  std::ranges::pop_heap(heap, compute::is_nearer);
  heap.back() = neighbor;
  std::ranges::push_heap(heap, compute::is_nearer);
}

/// Each thread compares some of the queries with all the rows, in blocks of rows that fit its L1 cache.
std::vector<Neighbor> search_by(decltype(Kernels::dot_rows) compare, const compute::Matrix& rows,
                                const compute::Matrix& queries, int k, int threads) {
  constexpr int kBlock = 32;
  const std::size_t dimensions = rows.dimensions;
  std::vector<Neighbor> nearest(static_cast<std::size_t>(queries.count) * k, {0, -INFINITY});
  const auto heap_of = [&](std::size_t query) { return std::span(nearest).subspan(query * k, k); };
  split(queries.count, threads, [&](int begin, int end) {
    std::array<float, kBlock> similarities{};
    for (int first = 0; first < rows.count; first += kBlock) {
      const int count = std::min(kBlock, rows.count - first);
      for (int query = begin; query < end; ++query) {
        compare(rows.values.as<float>() + first * dimensions, count, dimensions,
                queries.values.as<float>() + query * dimensions, similarities.data());
        for (int i = 0; i < count; ++i) offer(heap_of(query), {first + i, similarities[i]});
      }
    }
    for (int query = begin; query < end; ++query) std::ranges::sort_heap(heap_of(query), compute::is_nearer);
  });
  return nearest;
}

}  // namespace mien::cpu
