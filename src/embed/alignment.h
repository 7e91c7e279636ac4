#pragma once

#include "base/crop_template.h"

namespace mien::embed {

/// Where each pixel of a face's crop comes from: its five landmarks, or its two eyes, are brought onto the
/// crop's template by least squares. A face without landmarks has its box stretched over the crop.
Transform picture_from_crop(const Face& face);

}  // namespace mien::embed
