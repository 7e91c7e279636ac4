#pragma once

// Each row's nearest among the other rows of one matrix.

#include "search/vector_index.h"

namespace mien::search {

/// Makes a workspace with so many threads, on the device that is to search.
using WorkspaceMaker = std::function<std::unique_ptr<compute::Workspace>(int threads)>;

struct GraphOptions {
  compute::Metric metric = compute::Metric::kDot;
  int k = 1;                      ///< A row finds itself too. There must be at least so many rows.
  std::uint64_t seed = 0;         ///< Another one gives other cells, which miss other neighbours.
  double max_exact_pairs = 0;     ///< Of a query and a row. With more, the rows are partitioned.
  WorkspaceMaker make_workspace;  ///< If it is given, each thread searches cells of its own.
};

/// What the device compares exactly in a few seconds.
double affordable_pairs(const compute::Queue& queue);

/// [queries][k], nearest first. `queries` are positions among the rows of `values`, in order. A partitioned
/// search may miss some neighbours, and fills a list that stays short with the row -1.
Neighbors neighbor_graph(compute::Workspace& workspace, std::span<const float> values, int dimensions,
                         std::span<const int> queries, const GraphOptions& options);

}  // namespace mien::search
