#include "backends/cuda/search/quantized_index.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "backends/cuda/queue.h"
#include "backends/cuda/search/search_kernels.h"

namespace mien::cuda {
namespace {

using compute::Neighbor;

class Int8Index final : public compute::QuantizedIndex {
 public:
  Int8Index(compute::Queue& queue, const compute::Matrix& rows) : bytes_{rows} {
    constexpr double kGoldenSection = 0.618;
    bytes_.depth =
        std::max(static_cast<int>(std::bit_ceil<unsigned>(rows.dimensions)), ByteRows::kLeastDepth);
    bytes_.stride = static_cast<int>(kGoldenSection * bytes_.tiles());
    while (std::gcd(bytes_.stride, bytes_.tiles()) != 1) ++bytes_.stride;

    const std::int64_t places = std::int64_t{ByteRows::kTile} * bytes_.tiles();
    buffer_ = queue.allocate(places * bytes_.depth + (places + 2) * sizeof(float));
    bytes_.words = static_cast<unsigned*>(buffer_.get());
    bytes_.scales =
        compute::Address{buffer_.get(), static_cast<std::size_t>(places * bytes_.depth)}.as<float>();
    bytes_.extremes = bytes_.scales + places;
    check(cudaMemsetAsync(bytes_.extremes, 0, 2 * sizeof(float), stream_of(queue)));
    quantise_rows_kernel()(blocks_for(32 * places), bytes_).launch(stream_of(queue));
  }

  std::vector<Neighbor> search(compute::Queue& queue, const compute::Matrix& queries, int k) const override {
    constexpr int kMostQueries = 512;
    if (k > kMostNeighbors) return queue.search(bytes_.rows, queries, k);
    std::vector<Neighbor> nearest(static_cast<std::size_t>(queries.count) * k);
    const auto results_of = [&](std::size_t query) { return std::span(nearest).subspan(query * k); };
    for (int first = 0; first < queries.count && k > 0; first += kMostQueries)
      rerank(queue, rows_of(queries, first, std::min(first + kMostQueries, queries.count)), k,
             results_of(first));
    for (int query = 0; query < queries.count && k > 0; ++query) {
      if (results_of(query)[0].row >= 0) continue;
      // The candidates overflowed: thousands of rows are too close for int8 to separate.
      std::ranges::copy(queue.search(bytes_.rows, rows_of(queries, query, query + 1), k),
                        results_of(query).begin());
    }
    return nearest;
  }

 private:
  static constexpr int kMostNeighbors = 320;
  static constexpr int kBulkQueries = 256;
  static constexpr int kFewestTiles = 4;
  static constexpr int kFirstTiles = 32;
  static_assert((kFirstTiles - 1) * ByteRows::kTile >= kMostNeighbors);

  void rerank(compute::Queue& queue, const compute::Matrix& queries, int k,
              std::span<Neighbor> nearest) const {
    const std::size_t padded = round_up(queries.count, RerankSearch::kGroup);
    compute::Address next = arena_of(queue).reserve(
        queue, padded * (bytes_.depth + sizeof(RerankSearch::Test) + sizeof(float) + sizeof(int) +
                         (RerankSearch::kCapacity + k) * sizeof(Neighbor)));
    const auto take = [&]<typename T>(T*& array, std::size_t each) {
      array = std::exchange(next, next + padded * each * sizeof(T)).template as<T>();
    };
    RerankSearch job{bytes_, queries, k};
    take(job.words, bytes_.depth / 4);
    take(job.tests, 1);
    take(job.scales, 1);
    take(job.counts, 1);
    take(job.candidates, RerankSearch::kCapacity);
    take(job.nearest, k);

    // A round over g times as many rows as all earlier rounds finds about gk nearer rows, and as many that
    // are within the error bound.
    // Few queries wait for launches, so their rounds are long. Many wait for the candidates to be rescored.
    const bool is_bulk = queries.count >= kBulkQueries;
    const std::int64_t growth = std::clamp(RerankSearch::kCapacity / (12 * k), 2, is_bulk ? 12 : 128);
    const int first_tiles = is_bulk ? k / ByteRows::kTile + kFewestTiles : kFirstTiles;
    cudaStream_t stream = stream_of(queue);
    quantise_queries_kernel()(padded / RerankSearch::kGroup, job).launch(stream);
    for (; job.begin < bytes_.tiles(); job.begin = job.end) {
      job.end = static_cast<int>(
          std::min<std::int64_t>(job.begin == 0 ? first_tiles : growth * job.begin, bytes_.tiles()));
      scan_kernel(bytes_.depth)(blocks_for(std::int64_t{32} * (job.end - job.begin)), job).launch(stream);
      rescore_kernel()(dim3(std::clamp(4096 / queries.count, 1, 256), queries.count), job).launch(stream);
      keep_kernel()(queries.count, job).launch(stream);
    }
    queue.download({job.nearest}, std::as_writable_bytes(nearest.first(std::size_t{1} * queries.count * k)));
  }

  ByteRows bytes_;
  compute::Buffer buffer_;
};

}  // namespace

std::shared_ptr<const compute::QuantizedIndex> make_quantized_index(compute::Queue& queue,
                                                                    const compute::Matrix& rows) {
  if (rows.count == 0 || rows.dimensions > ByteRows::kMostDepth) return nullptr;
  return std::make_shared<Int8Index>(queue, rows);
}

}  // namespace mien::cuda
