#pragma once

#include "backends/cpu/kernels.h"
#include "compute/particles.h"

namespace mien::cpu {

/// They use the threads of `queue`, which they must not outlive.
std::unique_ptr<compute::VideoOperations> make_video(const Kernels& kernels, const compute::Queue& queue);

}  // namespace mien::cpu
