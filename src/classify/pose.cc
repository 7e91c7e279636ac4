// The eyes and the corners of the mouth lie nearly in one plane, and the tip of the nose stands out of it.
// Under weak perspective, the plane gives the face's size and roll, and the nose's offset gives where the
// plane's normal points.

#include "classify/pose.h"

#include <cmath>
#include <numbers>

#include "base/crop_template.h"

namespace mien::classify {
namespace {

/// How far the nose stands out, as a fraction of the distance between the eyes.
constexpr float kNoseDepth = 0.5F;
/// The nose's position as a fraction of the way from the eyes to the mouth: YuNet's median for frontal faces.
constexpr float kNoseShare = 0.555F;

constexpr float kSidewaysYaw = 20;
constexpr float kUpwardPitch = 8;  // Detectors place landmarks as if a head were more level than it is.

Point difference(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }
Point middle(Point a, Point b) { return {(a.x + b.x) / 2, (a.y + b.y) / 2}; }
float degrees(float radians) { return radians * 180 / std::numbers::pi_v<float>; }

/// The landmarks as vectors from the midpoint of the eyes.
struct Steps {
  Point across;  ///< From the left eye and corner to the right ones, on average.
  Point down;    ///< To the middle of the mouth.
  Point nose;

  explicit Steps(std::span<const Point> at)
      : across(difference(middle(at[1], at[4]), middle(at[0], at[3]))),
        down(difference(middle(at[3], at[4]), middle(at[0], at[1]))),
        nose(difference(at[2], middle(at[0], at[1]))) {}
};

}  // namespace

std::optional<Pose> estimate_pose(std::span<const Point> landmarks) {
  if (landmarks.size() != kCropLandmarks.size()) return std::nullopt;
  const Steps frontal(kCropLandmarks);
  const Steps seen(landmarks);
  const float depth = kNoseDepth * (kCropLandmarks[1].x - kCropLandmarks[0].x);
  // The head's three axes, projected into the picture: to its left, downward and forward.
  const Point side = {seen.across.x / frontal.across.x, seen.across.y / frontal.across.x};
  const Point down = {seen.down.x / frontal.down.y, seen.down.y / frontal.down.y};
  const Point forward = {(seen.nose.x - kNoseShare * seen.down.x) / depth,
                         (seen.nose.y - kNoseShare * seen.down.y) / depth};

  // They form two rows of a rotation matrix, times the face's size. Yaw does not change `down`.
  const float roll = std::atan2(-down.x, down.y);
  const auto upright = [&](Point p) {
    return Point{p.x * std::cos(roll) + p.y * std::sin(roll), p.y * std::cos(roll) - p.x * std::sin(roll)};
  };
  const float yaw = std::atan2(upright(forward).x, upright(side).x);
  const float rise = upright(side).y * std::sin(yaw) - upright(forward).y * std::cos(yaw);
  const float length = upright(down).y;
  if (!(length > 0) || !std::isfinite(yaw + rise)) return std::nullopt;

  Pose pose = {degrees(yaw), degrees(std::atan2(rise, length)), degrees(roll)};
  if (std::abs(pose.yaw) >= std::max(kSidewaysYaw, pose.pitch)) {
    pose.direction = pose.yaw > 0 ? Direction::kLeft : Direction::kRight;
  } else if (pose.pitch >= kUpwardPitch) {
    pose.direction = Direction::kUp;
  }
  return pose;
}

}  // namespace mien::classify
