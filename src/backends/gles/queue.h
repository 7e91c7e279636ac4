#pragma once

#include "backends/gles/queue_context.h"

namespace mien::gles {

std::unique_ptr<compute::Queue> make_queue(std::shared_ptr<Gpu> gpu);

/// Of a queue that make_queue made.
QueueContext& station_of(compute::Queue& queue);

}  // namespace mien::gles
