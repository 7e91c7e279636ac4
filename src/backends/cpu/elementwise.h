#pragma once

#include "backends/reference/steps.h"

namespace mien::cpu {

/// Runs a step along its `walk`, on up to `threads` threads.
void run_elementwise(const graph::Elementwise& step, const graph::Walk& walk,
                     const reference::Tensors& tensors, int threads);

}  // namespace mien::cpu
