#pragma once

#include "backends/cuda/runtime.h"
#include "compute/device.h"

namespace mien::cuda {

/// A GPU's hardware JPEG decoders, through nvJPEG, which is loaded on first use. Threads may share it.
class JpegEngines {
 public:
  /// What nvJPEG keeps for one queue.
  using State = std::shared_ptr<void>;

  virtual ~JpegEngines() = default;

  /// See Device::why_no_jpegs.
  virtual std::string why_unusable() = 0;
  /// See Queue::decode.
  virtual bool decode(std::span<const compute::JpegJob> jobs, State& state, cudaStream_t stream) = 0;
};

std::shared_ptr<JpegEngines> make_jpeg_engines(const Gpu& gpu);

}  // namespace mien::cuda
