#pragma once

#include "backends/cuda/runtime.h"
#include "compute/gabor.h"

namespace mien::cuda {

/// The spectrum of a real picture is symmetric, so only the rows from 0 up to the filters' highest frequency
/// are kept.
inline constexpr int kSpectrumRows = 116;
inline constexpr std::size_t kSpectrumBytes = sizeof(float2) * kSpectrumRows * compute::gabor::kGrid.width;
inline constexpr int kSpectrumSharedBytes =
    sizeof(float2) * kSpectrumRows * (compute::gabor::kFace.width + 1);

struct GaborBatch {
  compute::gabor::Band bands[compute::gabor::kFilters];
  const float* faces = nullptr;
  float2* spectra = nullptr;
  float* features = nullptr;
};

/// A block for each face, with kSpectrumSharedBytes.
Kernel<GaborBatch> spectrum_kernel();
/// Grid x is the scale, and y the face.
Kernel<GaborBatch> response_kernel();

/// The fields that do not depend on the faces.
GaborBatch plan_gabor();

}  // namespace mien::cuda
