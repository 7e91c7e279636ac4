#pragma once

#include <optional>
#include <span>

#include "mien/face.h"

namespace mien::classify {

/// Where a head points, from its five landmarks; empty for any other number, or if they lie on a line.
std::optional<Pose> estimate_pose(std::span<const Point> landmarks);

}  // namespace mien::classify
