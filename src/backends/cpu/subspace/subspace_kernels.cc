// Compiles the kernels of eigenfaces and Gabor + PCA-LDA once for each instruction set.

#include "backends/cpu/subspace/subspace_kernels.h"

#include <algorithm>
#include <bit>

#include "backends/cpu/targets.h"
#include "compute/subspace.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/subspace/subspace_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mien::cpu::HWY_NAMESPACE {

// These have no include guards, and each builds on those before it.
// clang-format off
#include "backends/cpu/kernels_common-inl.h"
#include "backends/cpu/network/kernels_rows-inl.h"
#include "backends/cpu/subspace/kernels_gabor-inl.h"
#include "backends/cpu/subspace/kernels_fourier-inl.h"
// clang-format on

constexpr SubspaceKernels kSubspaceKernels = {
    .minmax_normalise_row = minmax_normalise_row,
    .scale_row = scale_row,
    .add_row = add_row,
    .l1_rows = compare_rows<compute::Metric::kL1>,
    .l2_rows = compare_rows<compute::Metric::kL2>,
    .dots = dots,
    .gabor_features = gabor_features,
    .fourier = {kLanes, transform_rows, transform_columns},
};

}  // namespace mien::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mien::cpu {

const SubspaceKernels& subspace_kernels(const Kernels& kernels) {
  return *MIEN_TABLE_FOR(kernels.target, kSubspaceKernels);
}

}  // namespace mien::cpu
#endif
