#pragma once

#include "backends/cuda/runtime.h"
#include "compute/quantized_index.h"

namespace mien::cuda {

/// See Queue::quantize.
std::shared_ptr<const compute::QuantizedIndex> make_quantized_index(compute::Queue& queue,
                                                                    const compute::Matrix& rows);

}  // namespace mien::cuda
