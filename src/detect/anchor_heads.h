#pragma once

// What the outputs of the known detector families mean.

#include "compute/device.h"
#include "graph/lower.h"

namespace mien::detect {

/// The pixel format that the model's family expects. Throws if it is of no known family.
graph::PixelFormat pixel_format_of(const graph::Model& model);

/// Where the scores, boxes and landmarks of `samples` tiles lie in the network's outputs.
compute::AnchorHead head_of(const compute::Executable& executable, Size tile, int samples);

}  // namespace mien::detect
