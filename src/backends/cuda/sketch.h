#pragma once

#include "backends/cuda/runtime.h"
#include "compute/sketch.h"

namespace mien::cuda {

/// See Queue::sketch.
std::shared_ptr<const compute::Sketch> make_sketch(compute::Queue& queue, const compute::Matrix& rows);

}  // namespace mien::cuda
