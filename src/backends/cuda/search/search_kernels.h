#pragma once

#include "backends/cuda/runtime.h"
#include "compute/subspace.h"

namespace mien::cuda {

struct Search {
  compute::Metric metric = compute::Metric::kDot;
  compute::Matrix rows;
  compute::Matrix queries;
  float* scores = nullptr;  ///< [queries][rows]
  int k = 0;
  compute::Neighbor* nearest = nullptr;  ///< [queries][k]
};
/// A warp for each row; grid y strides over the queries.
Kernel<Search> score_kernel();
/// A block for each query.
Kernel<Search> select_kernel();

/// Rows as signed bytes times a scale, in tiles. The tiles are shuffled, so that the first few are a fair
/// sample whatever the order of the rows.
struct ByteRows {
  static constexpr int kTile = 32;
  static constexpr int kLeastDepth = 128;
  static constexpr int kMostDepth = 512;

  compute::Matrix rows;
  int depth = 0;  ///< The dimensions, padded to a power of two.
  int stride = 1;
  unsigned* words = nullptr;  ///< [tiles][halves][steps of 32 dimensions][lanes][4]
  float* scales = nullptr;    ///< [tiles][kTile]
  /// The largest norm of any row's bytes, and of any row's rounding error, in units of the row's scale.
  float* extremes = nullptr;

  MIEN_PORTABLE int tiles() const { return divide_up(rows.count, int{kTile}); }
  MIEN_PORTABLE int row_at(int place) const {
    return static_cast<int>(std::int64_t{place / kTile} * stride % tiles()) * kTile + place % kTile;
  }
};
/// A warp for each row position.
Kernel<ByteRows> quantise_rows_kernel();

/// A search through ByteRows, in rounds over growing ranges of tiles. Each round scans, rescores the
/// candidates, and keeps the top k.
struct RerankSearch {
  static constexpr int kCapacity = 8192;  ///< Candidates for each query.
  static constexpr int kGroup = 8;        ///< The arrays for queries are padded to a multiple of this.

  ByteRows bytes;
  compute::Matrix queries;
  int k = 0;
  int begin = 0;  ///< The tiles of this round.
  int end = 0;

  /// A row is a candidate if its scale times (its bytes' product + margin) reaches `bar`.
  struct Test {
    int margin;
    float bar;
  };
  unsigned* words = nullptr;  ///< [groups][steps of 64 dimensions][lanes][4]
  float* scales = nullptr;
  Test* tests = nullptr;
  int* counts = nullptr;
  compute::Neighbor* candidates = nullptr;  ///< [queries][kCapacity], the nearest so far first.
  compute::Neighbor* nearest = nullptr;     ///< [queries][k]; row -1 if the candidates did not fit.
};
/// A warp for each query, padding included.
Kernel<RerankSearch> quantise_queries_kernel();
/// A warp for each tile.
Kernel<RerankSearch> scan_kernel(int depth);
/// Grid y is the query.
Kernel<RerankSearch> rescore_kernel();
/// A block for each query.
Kernel<RerankSearch> keep_kernel();

}  // namespace mien::cuda
