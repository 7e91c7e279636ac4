#pragma once

#include "backends/cuda/runtime.h"
#include "compute/perceptron.h"

namespace mien::cuda {

/// The operations of one CUDA queue, which they must not outlive.
std::unique_ptr<compute::PerceptronOperations> make_perceptron(compute::Queue& queue, const Gpu& gpu);

}  // namespace mien::cuda
