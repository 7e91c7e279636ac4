#pragma once

#include "compute/particles.h"

namespace mien::cuda {

/// The operations of one CUDA queue, which they must not outlive.
std::unique_ptr<compute::VideoOperations> make_video(compute::Queue& queue);

}  // namespace mien::cuda
