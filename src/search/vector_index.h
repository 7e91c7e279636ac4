#pragma once

// Exact nearest-neighbour search.

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "compute/quantized_index.h"
#include "compute/scratch.h"
#include "compute/subspace.h"

namespace mien::search {

using Id = std::int64_t;  ///< Of a face, a person or a group; 0 for none.

/// Vectors with their ids, in the host's memory. A row is a position among them.
class VectorIndex {
 public:
  VectorIndex() = default;
  explicit VectorIndex(int dimensions) : dimensions_(dimensions) {}

  void reserve(std::size_t count) { values_.reserve(count * dimensions_); }
  void add(Id id, std::span<const float> vector);
  /// The other rows keep their order.
  void remove_if(const std::function<bool(Id)>& is_removed);

  int dimensions() const { return dimensions_; }
  std::span<const Id> ids() const { return ids_; }
  std::span<const float> values() const { return values_; }  ///< [rows][dimensions]
  std::span<const float> row(std::size_t row) const {
    return values().subspan(row * dimensions_, dimensions_);
  }

 private:
  int dimensions_ = 0;
  std::vector<Id> ids_;
  std::vector<float> values_;
};

/// The rows that are nearest to one query, nearest first.
using Neighbors = std::vector<compute::Neighbor>;

/// Rows of vectors on one device, ready to be searched. They must outlive it, unchanged. Threads may share
/// it.
class DeviceIndex {
 public:
  /// `quantize` also keeps the rows as bytes, which makes searches faster and gives the same results.
  DeviceIndex(compute::Queue& queue, std::span<const float> rows, int dimensions, compute::Metric metric,
              bool quantize);

  /// [queries][k]. There must be at least `k` rows.
  Neighbors search(compute::Workspace& workspace, std::span<const float> queries, int k) const;

  /// At least `k` neighbours of each query, and more until `is_enough` accepts them or there are no more.
  std::vector<Neighbors> search_until(compute::Workspace& workspace,
                                      std::span<const std::span<const float>> queries, int k,
                                      const std::function<bool(const Neighbors&)>& is_enough) const;

 private:
  compute::Metric metric_;
  compute::Scratch storage_;
  compute::Matrix rows_;
  std::shared_ptr<const compute::QuantizedIndex> quantized_;  // May be null.
};

}  // namespace mien::search
