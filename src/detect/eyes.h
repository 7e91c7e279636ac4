#pragma once

#include <optional>

#include "detect/cascade_search.h"
#include "detect/detector.h"

namespace mien::detect {

/// Gives each face two landmarks: its eyes, the picture's left one first. An eye that `search` does not find
/// is put at its usual position in the box; without a `search`, both are.
void locate_eyes(compute::Workspace& workspace, const std::optional<CascadeSearch>& search,
                 std::span<const FoundFace> faces);

}  // namespace mien::detect
