#pragma once

#include <memory>
#include <span>
#include <vector>

#include "compute/quantized_index.h"
#include "compute/scratch.h"
#include "compute/subspace.h"
#include "search/enrolled_faces.h"

namespace mien::search {

/// The enrolled faces that are nearest to one face, nearest first.
using Neighbors = std::vector<compute::Neighbor>;

/// A gallery's embeddings on one device, for exact search. Threads may share it.
class Index {
 public:
  Index(std::shared_ptr<const EnrolledFaces> contents, compute::Metric metric, compute::Queue& queue);

  const EnrolledFaces& contents() const { return *contents_; }

  /// For each face, enough neighbours to hold `faces_wanted` faces and `people_wanted` people, if there are
  /// so many.
  std::vector<Neighbors> search(compute::Workspace& workspace, std::span<Face* const> faces, int faces_wanted,
                                int people_wanted) const;

 private:
  std::shared_ptr<const EnrolledFaces> contents_;
  compute::Metric metric_;
  compute::Scratch storage_;
  compute::Matrix rows_;
  std::shared_ptr<const compute::QuantizedIndex> quantized_;  // May be null.
};

}  // namespace mien::search
