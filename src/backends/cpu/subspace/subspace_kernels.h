#pragma once

#include "backends/cpu/kernels.h"
#include "backends/cpu/subspace/fourier.h"
#include "backends/cpu/subspace/gabor_plan.h"

namespace mien::cpu {

/// The dot product of every left row with every right row.
struct Dots {
  const float* left = nullptr;
  int left_count = 0;
  std::ptrdiff_t left_pitch = 0;
  const float* right = nullptr;  ///< [right_count][depth]
  int right_count = 0;
  int depth = 0;
  float* out = nullptr;  ///< [left_count][out_pitch]
  std::ptrdiff_t out_pitch = 0;
};

struct SubspaceKernels {
  void (*minmax_normalise_row)(float* row, int count);
  void (*scale_row)(float* row, int count, float gain);
  /// sums[i] += row[i] * weight
  void (*add_row)(const float* row, int count, float weight, float* sums);
  /// Like Kernels::dot_rows, but gives 1 minus the distance.
  decltype(Kernels::dot_rows) l1_rows;
  decltype(Kernels::dot_rows) l2_rows;
  void (*dots)(const Dots&);
  void (*gabor_features)(const GaborPlan&, const float* face, GaborScratch&, float* features);
  FourierKernels fourier;
};

/// The subspace kernels for the same instruction set as `kernels`.
const SubspaceKernels& subspace_kernels(const Kernels& kernels);

}  // namespace mien::cpu
