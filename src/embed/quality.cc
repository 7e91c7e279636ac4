#include "embed/quality.h"

#include <algorithm>
#include <cmath>

#include "base/crop_template.h"

namespace mien::embed {
namespace {

/// From 0 to 1: how well the crop can be expected to frame the face.
float framing_of(const Face& face) {
  // A whole picture is taken to be aligned only if it has a crop's size.
  if (face.landmarks.empty())
    return face.box.width == kCropSize.width && face.box.height == kCropSize.height ? 1 : 0;
  const float large = ramp(std::max(face.box.width, face.box.height), 16, 48);
  const float sure = ramp(face.score, 0.5F, 0.8F);
  if (face.landmarks.size() != kCropLandmarks.size()) return std::min(large, sure);
  // In the crop, a frontal face has its nose on the middle line. In profile it is 15 pixels or more away.
  const Point nose = fit_similarity(face.landmarks, kCropLandmarks)(face.landmarks[2]);
  return std::min({large, sure, ramp(std::abs(nose.x - kCropLandmarks[2].x), 24, 12)});
}

}  // namespace

float face_quality(const Face& face, float sharpness) {
  // 99 in 100 LFW faces are sharper than 0.4. Below 0.1, two strangers are as similar as one person usually
  // is.
  constexpr float kWorstFraming = 0.7F;
  return std::min(ramp(sharpness, 0.08F, 0.4F), std::lerp(kWorstFraming, 1.F, framing_of(face)));
}

}  // namespace mien::embed
