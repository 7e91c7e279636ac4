#pragma once

#include "compute/particles.h"

namespace mien::cuda {

/// The result uses `queue`, and must not outlive it.
std::unique_ptr<compute::VideoOperations> make_video(compute::Queue& queue);

}  // namespace mien::cuda
