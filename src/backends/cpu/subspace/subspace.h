#pragma once

#include "backends/cpu/kernels.h"
#include "compute/subspace.h"

namespace mien::cpu {

/// The result uses the threads of `queue`, and must not outlive it.
std::unique_ptr<compute::SubspaceOperations> make_subspace(const Kernels& kernels,
                                                           const compute::Queue& queue);

}  // namespace mien::cpu
