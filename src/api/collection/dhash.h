#pragma once

// A picture's difference hash: 64 bits that survive resizing and retouching. In a grid of 9x8, each says
// whether a cell is greener than the next.

#include "engine/pipeline/item.h"

namespace mien::collection {

/// Sets the `result` of each item that has no error and is not partial.
void compute_dhashes(const compute::Device& device, compute::Workspace& workspace,
                     std::span<engine::Item> items);

std::int64_t dhash_of(PartialImage& picture);

}  // namespace mien::collection
