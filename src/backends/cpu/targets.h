#pragma once

// Lets a source file compile its kernels once for each instruction set. Include this before Highway's
// headers, define a table with the same name in every mien::cpu::HWY_NAMESPACE, and pick one with
// MIEN_TABLE_FOR.

#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS ~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_NEON | HWY_EMU128 | HWY_SCALAR)

#include <hwy/detect_targets.h>

#if HWY_TARGETS & HWY_AVX3
#define MIEN_IF_AVX3(target, table) (target) == HWY_AVX3 ? &N_AVX3::table:
#else
#define MIEN_IF_AVX3(target, table)
#endif
#if HWY_TARGETS & HWY_AVX2
#define MIEN_IF_AVX2(target, table) (target) == HWY_AVX2 ? &N_AVX2::table:
#else
#define MIEN_IF_AVX2(target, table)
#endif
#if HWY_TARGETS & HWY_SSE4
#define MIEN_IF_SSE4(target, table) (target) == HWY_SSE4 ? &N_SSE4::table:
#else
#define MIEN_IF_SSE4(target, table)
#endif
#if HWY_TARGETS & HWY_NEON
#define MIEN_IF_NEON(target, table) (target) == HWY_NEON ? &N_NEON::table:
#else
#define MIEN_IF_NEON(target, table)
#endif

/// The address of `table` as compiled for `target`, which is a Kernels::target.
#define MIEN_TABLE_FOR(target, table)                                                  \
  (MIEN_IF_AVX3(target, table) MIEN_IF_AVX2(target, table) MIEN_IF_SSE4(target, table) \
       MIEN_IF_NEON(target, table) &                                                   \
   HWY_STATIC_DISPATCH(table))
