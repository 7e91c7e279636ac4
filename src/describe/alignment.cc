#include "describe/alignment.h"

#include <algorithm>
#include <cmath>

namespace mien::describe {
namespace {

/// 0 at `worst`, rising to 1 at `good`.
float ramp(float value, float worst, float good) {
  return std::clamp((value - worst) / (good - worst), 0.F, 1.F);
}

}  // namespace

Transform picture_from_crop(const Face& face) {
  if (face.landmarks.size() == kCropLandmarks.size())
    return fit_similarity(face.landmarks, kCropLandmarks).inverse();
  const float across = face.box.width / kCropSize.width;
  const float down = face.box.height / kCropSize.height;
  return {across, 0, face.box.x + (across - 1) / 2, 0, down, face.box.y + (down - 1) / 2};
}

float face_quality(const Face& face) {
  if (face.landmarks.size() != kCropLandmarks.size()) return 1;
  // In the crop, a frontal face has its nose on the middle line. In profile it is 15 pixels or more away.
  const Point nose = fit_similarity(face.landmarks, kCropLandmarks)(face.landmarks[2]);
  const float frontal = ramp(std::abs(nose.x - kCropLandmarks[2].x), 24, 12);
  const float large = ramp(std::max(face.box.width, face.box.height), 16, 48);
  const float sure = ramp(face.score, 0.5F, 0.8F);
  return std::min({frontal, large, sure});
}

}  // namespace mien::describe
