#pragma once

#include "backends/cuda/runtime.h"
#include "compute/device.h"

namespace mien::cuda {

/// A CUDA stream, with its scratch and its graphs.
std::unique_ptr<compute::Queue> make_queue(const Gpu& gpu);

/// The stream of such a queue, with its GPU made current.
cudaStream_t stream_of(compute::Queue& queue);

}  // namespace mien::cuda
