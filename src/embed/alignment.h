#pragma once

#include "base/crop_template.h"

namespace mien::embed {

/// Maps a face's crop to its picture. The five landmarks, or the two eyes, are fitted to the crop's template
/// by least squares. A face without landmarks has its box stretched over the crop.
Transform picture_from_crop(const Face& face);

}  // namespace mien::embed
