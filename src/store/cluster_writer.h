#pragma once

#include <span>
#include <vector>

#include "store/stored_clusters.h"

namespace mien::store {

/// Writes the result of a grouping back, with each group's mean, in short transactions. A cluster is written
/// whole, and only if the groups and faces in it are still as they were read.
class ClusterWriter {
 public:
  /// `stored` has been grouped, and must outlive this.
  explicit ClusterWriter(StoredClusters& stored);

  /// Within a write transaction. Returns whether there is more to write.
  bool write_some(Database& database);
  /// Whether something was left out, since another connection had changed it.
  bool has_skipped() const { return has_skipped_; }

 private:
  using Origin = StoredClusters::Origin;

  void write_cluster(Database& database, std::span<const int> sets);

  search::Clusters& clusters_;
  std::span<const Origin> origins_;
  StoredClusters::Revision revision_;
  std::vector<int> roots_;    // For each set.
  std::vector<int> changed_;  // The sets to write, with those of a cluster together.
  std::size_t written_ = 0;
  bool has_skipped_ = false;
};

}  // namespace mien::store
