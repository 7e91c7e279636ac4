#pragma once

#include "backends/cuda/runtime.h"
#include "compute/video_decoder.h"

namespace mien::cuda {

/// From a decoder's NV12 or P016 surface to the upright planes that VideoDecoder::receive gives. There is a
/// thread for each chroma sample.
struct SurfaceUnpacking {
  const std::uint8_t* luma = nullptr;
  const std::uint8_t* chroma = nullptr;  ///< Cb and Cr in turn.
  std::size_t pitch = 0;                 ///< Of both, in bytes.
  CodedVideo video;
  std::uint8_t* planes = nullptr;
};
Kernel<SurfaceUnpacking> surface_unpacking_kernel();

}  // namespace mien::cuda
