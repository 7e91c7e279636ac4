#pragma once

#include "compute/scratch.h"
#include "compute/subspace.h"

namespace mien::cuda {

/// Queue::search by any metric.
std::vector<compute::Neighbor> search_by(compute::Metric metric, compute::Queue& queue,
                                         compute::Scratch& scratch, const compute::Matrix& rows,
                                         const compute::Matrix& queries, int k);

}  // namespace mien::cuda
