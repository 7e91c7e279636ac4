#pragma once

// A detector finds a tilted face, but places its landmarks too upright: at 30 degrees it reports about 20,
// and about 5 for a small face, which ruins the embedding. So the detector runs again on each such face,
// rotated upright.

#include <functional>
#include <span>
#include <vector>

#include "detect/detector.h"

namespace mien::detect {

inline constexpr Size kViewSize = {128, 128};

/// Runs the detector on one view of kViewSize for each job.
using ScanViews = std::function<std::vector<compute::Candidate>(std::span<const compute::WarpJob>)>;

/// Corrects the landmarks of the faces that are tilted. Boxes and scores stay as they are.
void refine_landmarks(std::span<const FoundFace> faces, const ScanViews& scan);

}  // namespace mien::detect
