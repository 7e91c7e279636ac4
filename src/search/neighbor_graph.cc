// Comparing all pairs takes time in the square of the rows. Past a limit, a random sample of the rows serve
// as pivots, each row joins the cells of its few nearest pivots, and only the rows of a cell are compared.
// Near rows mostly share a cell, and a large crowd draws many pivots, which keeps cells even. With cells of
// a few times sqrt(n) rows, both halves of the work take time in n to the power 1.5. Both are calls of the
// exact index. Each thread takes whole cells, so a GPU has work while the host gathers rows for it. Lists are
// kept in a total order, which makes the result the same whichever cell comes first.

#include "search/neighbor_graph.h"

#include <tbb/parallel_for.h>
#include <tbb/spin_mutex.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>
#include <random>

namespace mien::search {
namespace {

struct CellShape {
  int cells_for_a_row;
  int width;  ///< A cell's rows, over the square root of all rows.
};
constexpr CellShape kCellsOnACpu = {12, 2};
// A GPU pays much for each query and little for each pair.
constexpr CellShape kCellsOnAGpu = {6, 32};

class Rows {
 public:
  Rows(compute::Workspace& workspace, std::span<const float> values, int dimensions,
       const GraphOptions& options)
      : workspace_(workspace), values_(values), dimensions_(dimensions), options_(options) {}

  int count() const { return static_cast<int>(values_.size() / dimensions_); }

  std::span<const float> gather(std::span<const int> positions, std::vector<float>& values) const {
    constexpr std::size_t kRowsAhead = 8;
    const auto row = [&](std::size_t i) { return &values_[std::size_t{1} * positions[i] * dimensions_]; };
    values.resize(std::max(values.size(), positions.size() * dimensions_));
    for (std::size_t i = 0; i < positions.size(); ++i) {
      if (i + kRowsAhead < positions.size()) __builtin_prefetch(row(i + kRowsAhead));
      std::copy_n(row(i), dimensions_, &values[i * dimensions_]);
    }
    return std::span(values).first(positions.size() * dimensions_);
  }

  DeviceIndex index(compute::Workspace& workspace, std::span<const float> candidates,
                    std::size_t queries) const {
    constexpr std::size_t kQueriesWorthQuantizing = 16;
    return {*workspace.queue, candidates, dimensions_, options_.metric, queries >= kQueriesWorthQuantizing};
  }

  /// [queries][k], among the rows of `index`.
  Neighbors search(compute::Workspace& workspace, const DeviceIndex& index, std::span<const int> queries,
                   int k) const {
    Neighbors nearest;
    nearest.reserve(queries.size() * k);
    std::vector<float> values;
    for (std::size_t first = 0; first < queries.size(); first += kQueriesAtOnce) {
      const std::span share = queries.subspan(first, std::min(kQueriesAtOnce, queries.size() - first));
      std::ranges::copy(index.search(workspace, gather(share, values), k), std::back_inserter(nearest));
    }
    return nearest;
  }

  /// The same, on all threads.
  Neighbors search(std::span<const float> candidates, std::span<const int> queries, int k) const {
    const DeviceIndex shared = index(workspace_, candidates, queries.size());
    // On the CPU, one search already runs on all threads.
    if (workspace_.queue->reads_host_memory() || queries.size() <= kQueriesAtOnce)
      return search(workspace_, shared, queries, k);
    Neighbors nearest(queries.size() * k);
    deal((queries.size() + kQueriesAtOnce - 1) / kQueriesAtOnce, [&](Worker& worker, std::size_t share) {
      const std::size_t first = share * kQueriesAtOnce;
      const std::span some = queries.subspan(first, std::min(kQueriesAtOnce, queries.size() - first));
      std::ranges::copy(search(worker.workspace, shared, some, k), &nearest[first * k]);
    });
    return nearest;
  }

  struct Worker {
    compute::Workspace& workspace;
    std::vector<float> values;  ///< Room to gather rows in.
  };

  /// Calls work(worker, task) for each task, on as many threads as there can be workspaces.
  void deal(std::size_t tasks, const std::function<void(Worker&, std::size_t)>& work) const {
    std::atomic<std::size_t> next = 0;
    const auto take_tasks = [&](compute::Workspace& workspace) {
      Worker worker{workspace};
      for (std::size_t task = next++; task < tasks; task = next++) work(worker, task);
    };
    if (!options_.make_workspace) return take_tasks(workspace_);
    // With a second thread, a GPU's queue uploads through pinned memory.
    const int threads = workspace_.queue->reads_host_memory() ? 1 : 2;
    tbb::parallel_for(0, tbb::this_task_arena::max_concurrency(),
                      [&](int) { take_tasks(*options_.make_workspace(threads)); });
  }

 private:
  static constexpr std::size_t kQueriesAtOnce = 4096;

  compute::Workspace& workspace_;
  std::span<const float> values_;
  int dimensions_;
  const GraphOptions& options_;
};

/// Each cell's rows, in order.
std::vector<std::vector<int>> make_cells(const Rows& rows, int count, int cells_for_a_row,
                                         std::uint64_t seed) {
  constexpr int kRowsAtOnce = 1 << 19;
  std::mt19937_64 random(seed);
  std::vector<int> pivots;
  const int stretch = rows.count() / count;
  for (int i = 0; i < count; ++i) pivots.push_back(i * stretch + static_cast<int>(random() % stretch));
  std::vector<float> values;
  rows.gather(pivots, values);
  std::vector<std::vector<int>> cells(count);
  for (int first = 0; first < rows.count(); first += kRowsAtOnce) {
    std::vector<int> some(std::min(kRowsAtOnce, rows.count() - first));
    std::iota(some.begin(), some.end(), first);
    const Neighbors nearest = rows.search(values, some, cells_for_a_row);
    for (std::size_t i = 0; i < nearest.size(); ++i)
      cells[nearest[i].row].push_back(some[i / cells_for_a_row]);
  }
  return cells;
}

/// The lists of the nearest rows that have been found so far. Threads may share it.
class GrowingGraph {
 public:
  GrowingGraph(std::size_t queries, int k) : k_(k), lists_(queries * k, {-1, -INFINITY}), locks_(queries) {}

  /// The rows of `found` are positions in `rows`.
  void add(int query, std::span<const compute::Neighbor> found, std::span<const int> rows) {
    const std::span list = std::span(lists_).subspan(std::size_t{1} * query * k_, k_);
    const tbb::spin_mutex::scoped_lock lock(locks_[query]);
    for (const auto [position, similarity] : found) {
      const compute::Neighbor next = {rows[position], similarity};
      if (!compute::is_nearer(next, list.back())) break;
      if (std::ranges::count(list, next.row, &compute::Neighbor::row) > 0) continue;
      const auto place = std::ranges::upper_bound(list, next, compute::is_nearer);
      std::move_backward(place, list.end() - 1, list.end());
      *place = next;
    }
  }

  Neighbors finish() { return std::move(lists_); }

 private:
  int k_;
  Neighbors lists_;
  std::vector<tbb::spin_mutex> locks_;
};

}  // namespace

double affordable_pairs(const compute::Queue& queue) { return queue.reads_host_memory() ? 2e10 : 2e12; }

Neighbors neighbor_graph(compute::Workspace& workspace, std::span<const float> values, int dimensions,
                         std::span<const int> queries, const GraphOptions& options) {
  const Rows rows(workspace, values, dimensions, options);
  const auto [cells_for_a_row, width] = workspace.queue->reads_host_memory() ? kCellsOnACpu : kCellsOnAGpu;
  const int cell_size = static_cast<int>(width * std::sqrt(rows.count())) + cells_for_a_row;
  const int cell_count = rows.count() / cell_size * cells_for_a_row;
  // Sorting the rows into cells costs as much as one exact query for each cell.
  if (static_cast<double>(queries.size()) * rows.count() <= options.max_exact_pairs || cell_count == 0 ||
      std::ssize(queries) < 2 * std::int64_t{cell_count})
    return rows.search(values, queries, options.k);

  std::vector<int> query_of_row(rows.count(), -1);
  for (int query = 0; query < std::ssize(queries); ++query) query_of_row[queries[query]] = query;
  const std::vector<std::vector<int>> cells = make_cells(rows, cell_count, cells_for_a_row, options.seed);
  // Copies of one face all fall into the same cells.
  const std::size_t largest_part = std::size_t{8} * cell_size;
  std::vector<std::span<const int>> parts;
  for (const std::span<const int> cell : cells) {
    for (std::size_t first = 0; first < cell.size(); first += largest_part)
      parts.push_back(cell.subspan(first, std::min(largest_part, cell.size() - first)));
  }
  GrowingGraph graph(queries.size(), options.k);
  rows.deal(parts.size(), [&](Rows::Worker& worker, std::size_t task) {
    const std::span<const int> part = parts[task];
    std::vector<int> askers;
    std::ranges::copy_if(part, std::back_inserter(askers), [&](int row) { return query_of_row[row] >= 0; });
    if (askers.empty()) return;
    const int k = std::min(options.k, static_cast<int>(part.size()));
    const DeviceIndex index = rows.index(worker.workspace, rows.gather(part, worker.values), askers.size());
    const Neighbors nearest = rows.search(worker.workspace, index, askers, k);
    for (std::size_t i = 0; i < askers.size(); ++i)
      graph.add(query_of_row[askers[i]], std::span(nearest).subspan(i * k, k), part);
  });
  return graph.finish();
}

}  // namespace mien::search
