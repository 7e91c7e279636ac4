#pragma once

namespace mien::cpu {

/// SubspaceOperations::eigh by OpenBLAS, which is loaded on first use. `matrix` is [n][n].
void lapack_eigh(float* matrix, int n, int k, int threads, float* values, float* vectors);

}  // namespace mien::cpu
