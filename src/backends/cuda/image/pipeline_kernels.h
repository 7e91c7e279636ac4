#pragma once

// The kernels that prepare pictures for the networks, and decode their outputs.

#include "backends/cuda/runtime.h"
#include "compute/subspace.h"

namespace mien::cuda {

/// A thread for each target pixel; grid y is the job.
template <typename Job>
struct PictureJobs {
  const Job* jobs = nullptr;
  Size size;  ///< The size of each target. Downsample jobs have their own.
  std::uint8_t* target = nullptr;
};
Kernel<PictureJobs<compute::DownsampleJob>> downsample_kernel();
Kernel<PictureJobs<compute::CropJob>> crop_kernel();
Kernel<PictureJobs<compute::WarpJob>> warp_kernel();
/// Writes floats.
Kernel<PictureJobs<compute::WarpJob>> sample_kernel();

/// A thread for each pixel.
struct Packing {
  const std::uint8_t* source = nullptr;
  Size size;
  std::ptrdiff_t row_stride = 0;
  std::ptrdiff_t pixel_stride = 0;
  std::ptrdiff_t channel_stride = 0;
  std::uint8_t* target = nullptr;
};
Kernel<Packing> pack_kernel();

/// A warp for each crop.
struct SharpnessScan {
  const std::uint8_t* crops = nullptr;
  int count = 0;
  Size size;
  float* results = nullptr;
};
Kernel<SharpnessScan> sharpness_kernel();

/// A thread for each anchor; grid y is the sample and grid z the stride. `count` may exceed `capacity`.
struct AnchorScan {
  compute::AnchorHead head;
  const float* outputs = nullptr;
  int* count = nullptr;
  compute::Candidate* found = nullptr;
  int capacity = 0;
};
Kernel<AnchorScan> anchor_kernel();

}  // namespace mien::cuda
