// Compiles the kernels once for each instruction set, and finds out which of them this processor has.

#include "backends/cpu/kernels.h"

#include <algorithm>
#include <utility>

// NOLINTBEGIN(bugprone-macro-parentheses)
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS ~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_NEON | HWY_EMU128 | HWY_SCALAR)
// NOLINTEND(bugprone-macro-parentheses)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mien::cpu::HWY_NAMESPACE {

// These have no include guards, and are read once for each instruction set.
#include "backends/cpu/kernels_common-inl.h"
// The rest build on it.
#include "backends/cpu/kernels_bytes-inl.h"
#include "backends/cpu/kernels_matrix-inl.h"
#include "backends/cpu/kernels_window-inl.h"

constexpr Kernels kKernels = {
    .name = kTargetName,
    .panel_width = kPanelVectors * kLanes,
    .depthwise_rows = kDepthwiseRows,
    .multiply = multiply,
    .depthwise_3x3 = depthwise_3x3,
    .depthwise = depthwise,
    .max_pool = pool<true>,
    .sum_pool = pool<false>,
    .resize = resize,
    .widen = widen,
    .add_four_rows = add_four_rows,
    .dot_rows = dot_rows,
};

}  // namespace mien::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mien::cpu {

std::vector<const Kernels*> supported_kernels() {
  std::vector<const Kernels*> supported;
#if HWY_TARGETS & HWY_AVX3
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw")) {
    supported.push_back(&N_AVX3::kKernels);
  }
#endif
#if HWY_TARGETS & HWY_AVX2
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2")) {
    supported.push_back(&N_AVX2::kKernels);
  }
#endif
#if HWY_TARGETS & HWY_SSE4
  if (__builtin_cpu_supports("sse4.2")) supported.push_back(&N_SSE4::kKernels);
#endif
#if HWY_TARGETS & HWY_NEON
  supported.push_back(&N_NEON::kKernels);  // Every 64-bit Arm processor has it.
#endif
  const Kernels* baseline = &HWY_STATIC_DISPATCH(kKernels);
  if (std::ranges::count(supported, baseline) == 0) supported.push_back(baseline);
  return supported;
}

}  // namespace mien::cpu
#endif
