#pragma once

#include "backends/cuda/image/jpeg.h"
#include "compute/scratch.h"

namespace mien::cuda {

/// A CUDA stream, with its scratch and its graphs.
std::unique_ptr<compute::Queue> make_queue(const Gpu& gpu, std::shared_ptr<JpegEngines> engines);

/// The stream of a queue from make_queue. Also makes its GPU current.
cudaStream_t stream_of(compute::Queue& queue);
/// Scratch that is free between operations.
compute::Scratch& arena_of(compute::Queue& queue);

}  // namespace mien::cuda
