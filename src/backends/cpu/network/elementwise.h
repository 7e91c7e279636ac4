#pragma once

#include "backends/reference/steps.h"

namespace mien::cpu {

/// Runs one of `parts` shares of a step along its `walk`.
void run_elementwise(const graph::Elementwise& step, const graph::Walk& walk,
                     const reference::Tensors& tensors, int part, int parts);

}  // namespace mien::cpu
