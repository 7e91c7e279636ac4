#pragma once

#include "compute/scratch.h"
#include "describe/matching.h"
#include "gallery/clusters.h"

namespace mien::gallery {

/// Keeps the sets of one photo's faces apart, and notes those that are doubles of each other.
void share_photo(Clusters& clusters, std::span<const int> sets, const describe::Matching& matching);

/// Joins the sets that show one person. Only sets that are not settled look for others, so the work grows
/// with what is new. The result does not depend on the number of threads.
void group(Clusters& clusters, const describe::Matching& matching, compute::Workspace& workspace);

}  // namespace mien::gallery
