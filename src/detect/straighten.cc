#include "detect/straighten.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/face_template.h"

namespace mien::detect {
namespace {

constexpr float kViewMiddle = kViewSize.width / 2.F;

/// Degrees by which `landmarks` are turned from upright, either way.
float tilt_of(std::span<const Point> landmarks) {
  const Transform fit = fit_similarity(landmarks, kCropLandmarks);
  return std::abs(std::atan2(fit.yx, fit.xx)) * 180 / std::numbers::pi_v<float>;
}

bool may_be_tilted(const Face& face) {
  constexpr float kTooSmallToName = 24;
  constexpr float kSmall = 80;
  const float size = std::max(face.box.width, face.box.height);
  constexpr float kTelling = 8;  // Degrees. A small face may show none at all.
  constexpr float kLikelyAFace = 0.5F;
  return face.score >= kLikelyAFace && size >= kTooSmallToName &&
         (size < kSmall || tilt_of(face.landmarks) >= kTelling);
}

/// Shows the face upright, as far as its landmarks know, in the middle of a view and with room around it.
Transform picture_from_view(const Face& face) {
  constexpr float kZoom = 0.8F;
  constexpr float kShift = kViewMiddle - kZoom * kCropSize.width / 2;
  std::array<Point, kCropLandmarks.size()> upright;
  std::ranges::transform(kCropLandmarks, upright.begin(), Transform{kZoom, 0, kShift, 0, kZoom, kShift});
  return fit_similarity(face.landmarks, upright).inverse();
}

bool is_central(const Box& box) {
  constexpr float kReach = 20;
  constexpr float kSmallest = 48;
  return std::hypot(centre(box).x - kViewMiddle, centre(box).y - kViewMiddle) < kReach &&
         box.height > kSmallest;
}

}  // namespace

void straighten_landmarks(std::vector<FoundFace> faces, const ScanViews& scan) {
  constexpr int kLooks = 3;
  constexpr float kNoise = 4;    // Degrees. A smaller correction is no better than the first estimate.
  constexpr float kSettled = 8;  // After a larger one the face is still tilted, and gets another look.
  constexpr float kScoreSlack = 0.05F;

  std::erase_if(faces, [](const FoundFace& found) { return !may_be_tilted(*found.face); });
  for (int look = 0; look < kLooks && !faces.empty(); ++look) {
    std::vector<compute::WarpJob> views;
    views.reserve(faces.size());
    for (const FoundFace& found : faces) views.push_back({found.picture, picture_from_view(*found.face)});
    std::vector<compute::Candidate> best(faces.size());
    for (const compute::Candidate& candidate : scan(views)) {
      if (is_central(candidate.box) && candidate.score > best[candidate.sample].score)
        best[candidate.sample] = candidate;
    }

    std::vector<FoundFace> unsettled;
    for (std::size_t i = 0; i < faces.size(); ++i) {
      Face& face = *faces[i].face;
      if (best[i].score == 0 || best[i].score < face.score - kScoreSlack) continue;
      const float correction = tilt_of(best[i].landmarks);
      if (correction < kNoise) continue;
      std::ranges::transform(best[i].landmarks, face.landmarks.begin(), views[i].source_from_target);
      if (correction >= kSettled) unsettled.push_back(faces[i]);
    }
    faces = std::move(unsettled);
  }
}

}  // namespace mien::detect
