#pragma once

#include "backends/cuda/runtime.h"
#include "compute/gabor.h"

namespace mien::cuda {

/// A real face's spectrum mirrors itself, so only the rows from 0 up to the filters' reach are kept.
inline constexpr int kSpectrumRows = 116;
inline constexpr std::size_t kSpectrumBytes = sizeof(float2) * kSpectrumRows * compute::gabor::kGrid.width;
inline constexpr int kSpectrumSharedBytes =
    sizeof(float2) * kSpectrumRows * (compute::gabor::kFace.width + 1);

struct GaborBatch {
  /// A filter in the frequency domain, in cycles a grid.
  struct Band {
    float2 centre;
    float2 falloff;  ///< The gain is 2 to the power of this times the square of the offset.
    int2 first;
    int2 count;
  };

  Band bands[compute::gabor::kFilters];
  const float* faces = nullptr;
  float2* spectra = nullptr;
  float* features = nullptr;
};

/// A block for each face, with kSpectrumSharedBytes.
Kernel<GaborBatch> spectrum_kernel();
/// Grid x is the scale, and y the face.
Kernel<GaborBatch> response_kernel();

/// The part that does not depend on the faces.
GaborBatch plan_gabor();

}  // namespace mien::cuda
