#pragma once

#include <memory>

#include "backends/cpu/kernels.h"
#include "compute/cascade.h"

namespace mien::cpu {

std::unique_ptr<compute::CascadeScanner> make_cascade_scanner(compute::Cascade cascade,
                                                              const Kernels& kernels);

}  // namespace mien::cpu
