#pragma once

#include "base/face_template.h"

namespace mien::describe {

/// Where each pixel of a face's crop comes from: its five landmarks are brought onto the crop's template by
/// least squares. A face without landmarks has its box stretched over the crop.
Transform picture_from_crop(const Face& face);

/// How much a face's embedding can be trusted, from 1 for a sure, frontal face of a fair size down to 0.
float face_quality(const Face& face);

}  // namespace mien::describe
