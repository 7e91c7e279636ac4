#pragma once

#include "backends/cuda/runtime.h"
#include "compute/subspace.h"

namespace mien::cuda {

/// The operations of one CUDA queue, which they must not outlive.
std::unique_ptr<compute::SubspaceOperations> make_subspace(compute::Queue& queue, const Gpu& gpu);

}  // namespace mien::cuda
