#pragma once

#include "backends/cuda/runtime.h"
#include "compute/subspace.h"

namespace mien::cuda {

/// The result uses `queue`, and must not outlive it.
std::unique_ptr<compute::SubspaceOperations> make_subspace(compute::Queue& queue, const Gpu& gpu);

}  // namespace mien::cuda
