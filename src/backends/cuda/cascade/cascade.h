#pragma once

#include <memory>

#include "backends/cuda/runtime.h"
#include "compute/cascade.h"

namespace mien::cuda {

std::unique_ptr<compute::CascadeScanner> make_cascade_scanner(const compute::Cascade& cascade,
                                                              const Gpu& gpu);

}  // namespace mien::cuda
