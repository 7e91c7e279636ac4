#pragma once

#include "backends/cpu/kernels.h"
#include "compute/device.h"

namespace mien::cpu {

/// The CPU with one of `supported_kernels()`. Its queues work on the threads of their caller's TBB arena.
std::shared_ptr<compute::Device> open_device(const Kernels& kernels = *supported_kernels().front());

}  // namespace mien::cpu
