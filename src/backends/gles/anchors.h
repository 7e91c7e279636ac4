#pragma once

#include "backends/gles/queue_context.h"

namespace mien::gles {

std::vector<compute::Candidate> find_candidates(QueueContext& context, const compute::AnchorHead& head,
                                                compute::Address outputs);

}  // namespace mien::gles
