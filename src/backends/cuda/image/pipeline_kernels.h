#pragma once

// The kernels around the networks: pictures in, faces out.

#include "backends/cuda/runtime.h"
#include "compute/subspace.h"

namespace mien::cuda {

/// A thread for each target pixel; grid y is the job.
template <typename Job>
struct PictureJobs {
  const Job* jobs = nullptr;
  Size size;  ///< Of each target. Shrink jobs have their own.
  std::uint8_t* target = nullptr;
};
Kernel<PictureJobs<compute::ShrinkJob>> shrink_kernel();
Kernel<PictureJobs<compute::CutJob>> cut_kernel();
Kernel<PictureJobs<compute::WarpJob>> warp_kernel();
/// Its target is of floats.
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

/// A thread for each anchor; grid y is the sample and grid z the stride. `count` may pass `capacity`.
struct AnchorScan {
  compute::AnchorHead head;
  const float* outputs = nullptr;
  int* count = nullptr;
  compute::Candidate* found = nullptr;
  int capacity = 0;
};
Kernel<AnchorScan> anchor_kernel();

}  // namespace mien::cuda
