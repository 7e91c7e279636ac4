#pragma once

#include "graph/program.h"

namespace mien::cpu {

/// Weight decay leaves many networks with hidden channels through which next to nothing passes. This takes
/// them out, and adds their constant values to the bias of the layer that read them. Together they could pass
/// on at most 1e-5 of what the others can, which is less than 16-bit products round away.
void drop_dead_channels(graph::Program& program);

}  // namespace mien::cpu
