#pragma once

#include "backends/cuda/subspace/blas.h"

namespace mien::cuda {

/// SubspaceOperations::eigh. A few eigenvectors of a large matrix come from subspace iteration, which is all
/// matrix products and so suits a GPU. Its result is checked, and the full solver takes over when the
/// spectrum is too flat or too steep for it.
void eigh(compute::Queue& queue, Blas& blas, compute::Scratch& scratch, const compute::Matrix& symmetric,
          int k, compute::Address values, compute::Address vectors);

}  // namespace mien::cuda
