#pragma once

#include "backends/cuda/runtime.h"
#include "compute/perceptron.h"

namespace mien::cuda {

/// The result uses `queue`, and must not outlive it.
std::unique_ptr<compute::PerceptronOperations> make_perceptron(compute::Queue& queue, const Gpu& gpu);

}  // namespace mien::cuda
