#pragma once

#include <array>

#include "base/geometry.h"

namespace mien {

/// The crop that MobileFaceNet, SFace and the ArcFace family were trained on.
inline constexpr Size kCropSize = {112, 112};

/// Where an upright, frontal face has its five landmarks in that crop.
inline constexpr std::array<Point, 5> kCropLandmarks = {{{38.2946F, 51.6963F},
                                                         {73.5318F, 51.5014F},
                                                         {56.0252F, 71.7366F},
                                                         {41.5493F, 92.3655F},
                                                         {70.7299F, 92.2041F}}};

}  // namespace mien
