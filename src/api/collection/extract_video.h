#pragma once

#include "api/collection/extract_faces.h"

namespace mien::collection {

/// A video's appearances, in the order of their starts.
PhotoExtraction extract_video(engine::ModelSet& models, const DiskFile& file);

}  // namespace mien::collection
