#pragma once

#include "compute/scratch.h"
#include "embed/matching.h"
#include "search/clusters.h"
#include "search/neighbor_graph.h"

namespace mien::search {

/// Adds a face to a set, as grouping should see it. The face's embedding may be changed.
void add_found_face(Clusters& clusters, int set, Face& face, const embed::Matching& matching, bool by_yunet);

/// Keeps the sets of one photo's faces apart, unless they clearly are one person, as in a mirror.
void share_photo(Clusters& clusters, std::span<const int> sets, const embed::Matching& matching);

/// What one round of searching and joining did.
struct GroupingPass {
  std::size_t sets = 0;
  std::size_t queries = 0;
  std::size_t links = 0;
  double search_seconds = 0;
  double link_seconds = 0;
};

struct GroupingOptions {
  WorkspaceMaker make_workspace;          ///< As in GraphOptions.
  std::optional<double> max_exact_pairs;  ///< As in GraphOptions; by default what the device can afford.
  std::function<void(const GroupingPass&)> on_pass;
};

/// Joins the sets that show one person. Only new and changed sets are searched for, so the work grows
/// with what is new. The result does not depend on the number of threads.
void group(Clusters& clusters, const embed::Matching& matching, compute::Workspace& workspace,
           const GroupingOptions& options = {});

}  // namespace mien::search
