#include "search/vector_index.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "base/error.h"

namespace mien::search {

Index::Index(std::shared_ptr<const EnrolledFaces> contents, compute::Metric metric, compute::Queue& queue)
    : contents_(std::move(contents)),
      metric_(metric),
      rows_{storage_.mirror(queue, std::as_bytes(std::span(contents_->embeddings))),
            static_cast<int>(contents_->owners.size()), contents_->dimensions} {
  constexpr int kRowsWorthASketch = 16'384;
  try {
    if (metric == compute::Metric::kDot && rows_.count >= kRowsWorthASketch)
      quantized_ = queue.quantize(rows_);
  } catch (const compute::OutOfMemory&) {
    quantized_ = nullptr;  // The search is only slower.
  }
  queue.finish();  // Other queues will read the rows.
}

std::vector<Neighbors> Index::search(compute::Workspace& workspace, std::span<Face* const> faces,
                                     int faces_wanted, int people_wanted) const {
  std::vector<Neighbors> results(faces.size());
  if (rows_.count == 0) return results;
  const auto enough_people = std::min<std::size_t>(people_wanted, contents_->people.size());
  const auto is_settled = [&](std::size_t face) {
    std::set<int> people;
    for (const compute::Neighbor& neighbor : results[face]) people.insert(contents_->owners[neighbor.row]);
    return people.size() >= enough_people;
  };

  // One person's many photos can fill the list, so the faces that lack people are searched again, more
  // widely.
  std::vector<std::size_t> open(faces.size());
  std::iota(open.begin(), open.end(), 0);
  for (std::int64_t wanted = std::max(faces_wanted, people_wanted); !open.empty(); wanted *= 8) {
    const int k = static_cast<int>(std::min<std::int64_t>(wanted, rows_.count));
    std::vector<float> values;
    for (const std::size_t face : open) {
      const std::vector<float>& embedding = faces[face]->embedding;
      if (std::ssize(embedding) != rows_.dimensions) {
        fail("the gallery's embeddings have {} values, and the embedder's {}", rows_.dimensions,
             embedding.size());
      }
      values.insert(values.end(), embedding.begin(), embedding.end());
    }
    const compute::Matrix queries = {
        workspace.inputs.mirror(*workspace.queue, std::as_bytes(std::span(values))),
        static_cast<int>(open.size()), rows_.dimensions};
    const Neighbors found = quantized_ ? quantized_->search(*workspace.queue, queries, k)
                                       : compute::search(*workspace.queue, rows_, queries, k, metric_);
    for (std::size_t i = 0; i < open.size(); ++i) results[open[i]].assign(&found[i * k], &found[i * k] + k);
    if (k == rows_.count) break;
    std::erase_if(open, is_settled);
  }
  return results;
}

}  // namespace mien::search
