#pragma once

#include "backends/gles/queue_context.h"
#include "compute/subspace.h"

namespace mien::gles {

// The operations of compute::Queue and compute::SubspaceOperations.

void minmax_normalise(Gpu& gpu, const compute::Matrix& rows);
void normalise(Gpu& gpu, const compute::Matrix& rows);
void subtract(Gpu& gpu, const compute::Matrix& rows, compute::Address mean);
void project(Gpu& gpu, const compute::Matrix& rows, const compute::Matrix& basis, float gain,
             compute::Address weights);
std::vector<compute::Neighbor> search(QueueContext& context, const compute::Matrix& rows,
                                      const compute::Matrix& queries, int k, compute::Metric metric);

}  // namespace mien::gles
