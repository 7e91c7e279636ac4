#include "search/vector_index.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"

namespace mien::search {

void VectorIndex::add(Id id, std::span<const float> vector) {
  ids_.push_back(id);
  values_.insert(values_.end(), vector.begin(), vector.end());
}

void VectorIndex::remove_if(const std::function<bool(Id)>& is_removed) {
  std::size_t kept = 0;
  for (std::size_t from = 0; from < ids_.size(); ++from) {
    if (is_removed(ids_[from])) continue;
    if (kept != from) std::ranges::copy(row(from), &values_[kept * dimensions_]);
    ids_[kept++] = ids_[from];
  }
  ids_.resize(kept);
  values_.resize(kept * dimensions_);
}

DeviceIndex::DeviceIndex(compute::Queue& queue, std::span<const float> rows, int dimensions,
                         compute::Metric metric, bool quantize)
    : metric_(metric),
      rows_{storage_.mirror(queue, std::as_bytes(rows)),
            static_cast<int>(rows.size() / std::max(dimensions, 1)), dimensions} {
  try {
    if (quantize && metric == compute::Metric::kDot) quantized_ = queue.quantize(rows_);
  } catch (const compute::OutOfMemory&) {
    quantized_ = nullptr;  // The search is only slower.
  }
  queue.finish();  // Other queues will read the rows.
}

Neighbors DeviceIndex::search(compute::Workspace& workspace, std::span<const float> queries, int k) const {
  compute::Queue& queue = *workspace.queue;
  const compute::Matrix matrix = {workspace.inputs.mirror(queue, std::as_bytes(queries)),
                                  static_cast<int>(queries.size() / rows_.dimensions), rows_.dimensions};
  return quantized_ ? quantized_->search(queue, matrix, k)
                    : compute::search(queue, rows_, matrix, k, metric_);
}

std::vector<Neighbors> DeviceIndex::search_until(
    compute::Workspace& workspace, std::span<const std::span<const float>> queries, int k,
    const std::function<bool(const Neighbors&)>& is_enough) const {
  std::vector<Neighbors> results(queries.size());
  std::vector<std::size_t> open(rows_.count == 0 ? 0 : queries.size());
  std::iota(open.begin(), open.end(), 0);
  for (std::int64_t wanted = k; !open.empty(); wanted *= 8) {
    k = static_cast<int>(std::min<std::int64_t>(wanted, rows_.count));
    std::vector<float> values;
    for (const std::size_t query : open) {
      if (std::ssize(queries[query]) != rows_.dimensions)
        fail("the gallery's embeddings have {} values, and the embedder's {}", rows_.dimensions,
             queries[query].size());
      values.insert(values.end(), queries[query].begin(), queries[query].end());
    }
    const Neighbors found = search(workspace, values, k);
    for (std::size_t i = 0; i < open.size(); ++i) results[open[i]].assign(&found[i * k], &found[i * k] + k);
    std::erase_if(open, [&](std::size_t query) { return k == rows_.count || is_enough(results[query]); });
  }
  return results;
}

}  // namespace mien::search
