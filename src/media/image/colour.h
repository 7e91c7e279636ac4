#pragma once

// From a picture's own colour space to sRGB.

#include <string>

#include "base/image.h"

namespace mien::media {

/// A file's colour metadata. Without any, its colours are sRGB.
struct ColourSpace {
  std::string icc_profile;
  // The code points of ITU-T H.273, as in HEIC, AVIF and PNG's cICP; 0 if there are none.
  int primaries = 0;
  int transfer = 0;
};

/// HDR (PQ or HLG) is tone-mapped. A profile that is damaged, or is for CMYK, is not applied.
void convert_to_srgb(Image& image, const ColourSpace& space);

}  // namespace mien::media
