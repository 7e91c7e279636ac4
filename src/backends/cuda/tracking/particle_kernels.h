#pragma once

#include "backends/cuda/runtime.h"
#include "compute/particles.h"

namespace mien::cuda {

/// A thread for each pixel.
struct Conversion {
  compute::DeviceFrame frame;
  ColourMatrix matrix;
  std::uint8_t* picture = nullptr;
};
Kernel<Conversion> conversion_kernel();

/// A thread for each point.
struct LumaSampling {
  compute::DeviceFrame frame;
  std::uint8_t* grid = nullptr;
};
Kernel<LumaSampling> luma_sampling_kernel();

/// What one face needs between the kernels of a step.
struct FilterScratch {
  float table[compute::patch::kSide + 1][compute::patch::kSide + 1]
             [compute::kBins];  ///< The integral histogram.
  compute::Particle candidates[compute::FilterSettings::kMaxParticles];
  float similarities[compute::FilterSettings::kMaxParticles];
};

/// In all four kernels, grid x is the face.
struct FilterStep {
  compute::DeviceFrame frame;
  compute::FilterSettings settings;
  const compute::FilterJob* jobs = nullptr;
  FilterScratch* rooms = nullptr;
  compute::Estimate* estimates = nullptr;
};
/// Grid y is a band of kBandLines rows, and then of as many columns.
Kernel<FilterStep> sum_rows_kernel();
Kernel<FilterStep> sum_columns_kernel();
inline constexpr int kBandLines = kThreads / compute::kBins;
/// Grid y is a group of kParticlesInABlock.
Kernel<FilterStep> weigh_kernel();
inline constexpr int kParticlesInABlock = 64;
Kernel<FilterStep> resample_kernel();

}  // namespace mien::cuda
