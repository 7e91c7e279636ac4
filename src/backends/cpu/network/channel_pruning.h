#pragma once

#include "graph/program.h"

namespace mien::cpu {

/// Weight decay leaves many networks with hidden channels that carry almost no signal. This removes them, and
/// adds their constant values to the bias of the layer that read them. Their total effect is at most 1e-5 of
/// the other channels', which is less than the rounding error of 16-bit products.
void prune_dead_channels(graph::Program& program);

}  // namespace mien::cpu
