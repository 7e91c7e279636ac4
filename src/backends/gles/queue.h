#pragma once

#include "backends/gles/queue_context.h"

namespace mien::gles {

std::unique_ptr<compute::Queue> make_queue(std::shared_ptr<Gpu> gpu);

/// `queue` must come from make_queue.
QueueContext& context_of(compute::Queue& queue);

}  // namespace mien::gles
