// Template matching. The box is sampled on a small grid, which is compared with each place around where it is
// expected. The best place is then refined in position and size. Samples outside the picture do not count.

#include "track/box_follower.h"

#include <cmath>

namespace mien::track {
namespace {

constexpr float kGridSide = 24;   // Of a square box's grid.
constexpr float kContext = 1.2F;  // The grid's extent over the box's, so that it holds the thing's outline.

/// A place and size, in a shrunk picture's pixels.
struct Pose {
  Point middle;
  float pitch = 1;  ///< Between samples.
};

struct Patch {
  Size size;
  Rect inside;  ///< The samples that lie within the picture.
  std::vector<std::int16_t> samples;
};

Patch sample_patch(const GreyPicture& picture, const Pose& pose, Size size) {
  Patch patch = {size,
                 {size.width, size.height, 0, 0},
                 std::vector<std::int16_t>(static_cast<std::size_t>(size.width) * size.height)};
  const auto place = [&](float middle, int index, int count) {
    return middle - 0.5F + (static_cast<float>(index) - static_cast<float>(count - 1) / 2) * pose.pitch;
  };
  for (int row = 0; row < size.height; ++row) {
    const float y = place(pose.middle.y, row, size.height);
    if (y < 0 || y >= static_cast<float>(picture.size.height - 1)) continue;
    const std::uint8_t* above = picture.row(static_cast<int>(y));
    for (int column = 0; column < size.width; ++column) {
      const float x = place(pose.middle.x, column, size.width);
      if (x < 0 || x >= static_cast<float>(picture.size.width - 1)) continue;
      const auto along = [&](const std::uint8_t* line) {
        const std::uint8_t* left = line + static_cast<int>(x);
        return static_cast<float>(left[0]) + static_cast<float>(left[1] - left[0]) * (x - std::floor(x));
      };
      patch.samples[row * size.width + column] = static_cast<std::int16_t>(
          std::lrint(std::lerp(along(above), along(above + picture.size.width), y - std::floor(y))));
      patch.inside = {std::min(patch.inside.left, column), std::min(patch.inside.top, row),
                      std::max(patch.inside.right, column + 1), row + 1};
    }
  }
  return patch;
}

/// From -1 to 1, as the contrast and structure terms of SSIM. So two plain patches are alike.
float likeness(const Patch& model, const Patch& region, int left, int top) {
  constexpr float kNoise = 30;  // A variance.
  constexpr int kLeastShare = 4;
  const Rect both = {std::max(model.inside.left, region.inside.left - left),
                     std::max(model.inside.top, region.inside.top - top),
                     std::min(model.inside.right, region.inside.right - left),
                     std::min(model.inside.bottom, region.inside.bottom - top)};
  const int count = std::max(both.size().width, 0) * std::max(both.size().height, 0);
  if (count == 0 || kLeastShare * count < model.inside.size().width * model.inside.size().height) return -1;
  int sum_a = 0;
  int sum_b = 0;
  int squares = 0;
  int products = 0;
  for (int y = both.top; y < both.bottom; ++y) {
    const std::int16_t* a = &model.samples[static_cast<std::size_t>(y) * model.size.width];
    const std::int16_t* b = &region.samples[static_cast<std::size_t>(y + top) * region.size.width + left];
    for (int x = both.left; x < both.right; ++x) {
      sum_a += a[x];
      sum_b += b[x];
      squares += a[x] * a[x] + b[x] * b[x];
      products += a[x] * b[x];
    }
  }
  const auto mean = [&](int sum) { return static_cast<double>(sum) / count; };
  const double covariance = mean(products) - mean(sum_a) * mean(sum_b);
  const double variances = mean(squares) - mean(sum_a) * mean(sum_a) - mean(sum_b) * mean(sum_b);
  return static_cast<float>((2 * covariance + kNoise) / (variances + kNoise));
}

class Follower {
 public:
  Follower(const GreyPicture& picture, const Box& box) : step_(picture.step), first_box_(box) {
    constexpr int kLeastSamples = 4;
    constexpr float kMostSamples = 96;
    first_pitch_ =
        kContext * std::max(std::sqrt(area(box)) / kGridSide, longer_side(box) / kMostSamples) / step_;
    pose_ = {{centre(box).x / step_, centre(box).y / step_}, first_pitch_};
    const auto samples = [&](float length) {
      return std::max(static_cast<int>(std::lround(kContext * length / step_ / first_pitch_)), kLeastSamples);
    };
    first_ = model_ = sample_patch(picture, pose_, {samples(box.width), samples(box.height)});
  }

  Box box() const {
    const float scale = pose_.pitch / first_pitch_;
    const Point size = {scale * first_box_.width, scale * first_box_.height};
    return {step_ * pose_.middle.x - size.x / 2, step_ * pose_.middle.y - size.y / 2, size.x, size.y};
  }

  /// Returns whether it was found. If not, it moves on as it did before.
  bool step(const GreyPicture& picture) {
    constexpr float kLeastLikeness = 0.55F;
    constexpr float kMostDrop = 0.22F;  // Something in the background is often a little like it.
    const Point last = pose_.middle;
    pose_.middle = {last.x + velocity_.x, last.y + velocity_.y};
    Pose found = search(picture);
    const float alike = refine(picture, found);
    if (alike < std::max(kLeastLikeness, usual_likeness_ - kMostDrop)) return false;
    usual_likeness_ = std::lerp(usual_likeness_, alike, 0.2F);
    pose_ = found;
    velocity_ = {std::lerp(velocity_.x, found.middle.x - last.x, 0.7F),
                 std::lerp(velocity_.y, found.middle.y - last.y, 0.7F)};
    adapt(sample_patch(picture, pose_, model_.size));
    return true;
  }

 private:
  Pose search(const GreyPicture& picture) const {
    constexpr int kRadius = 28;
    constexpr float kCostOfAStep = 0.006F;
    const Patch region =
        sample_patch(picture, pose_, {model_.size.width + 2 * kRadius, model_.size.height + 2 * kRadius});
    Pose best = pose_;
    float most = -1;
    for (int top = 0; top <= 2 * kRadius; ++top) {
      for (int left = 0; left <= 2 * kRadius; ++left) {
        const Point shift = {static_cast<float>(left - kRadius), static_cast<float>(top - kRadius)};
        const float score = likeness(model_, region, left, top) - kCostOfAStep * std::hypot(shift.x, shift.y);
        if (score <= most) continue;
        most = score;
        best.middle = {pose_.middle.x + shift.x * pose_.pitch, pose_.middle.y + shift.y * pose_.pitch};
      }
    }
    return best;
  }

  /// Climbs to the best pose nearby, and returns its likeness.
  float refine(const GreyPicture& picture, Pose& pose) const {
    constexpr float kLeastGain = 0.001F;
    constexpr float kLeastGainToShrink = 0.005F;  // A box that is too small is the worse error.
    constexpr float kGrowth = 0.04F;
    const auto score_of = [&](const Pose& tried) {
      return likeness(model_, sample_patch(picture, tried, model_.size), 0, 0);
    };
    float best = score_of(pose);
    for (const float stride : {0.5F, 0.5F, 0.25F, 0.25F, 0.125F}) {
      for (const float sign : {-stride, stride}) {
        const auto [x, y] = pose.middle;
        for (const Pose& tried :
             {Pose{{x + sign * pose.pitch, y}, pose.pitch}, Pose{{x, y + sign * pose.pitch}, pose.pitch},
              Pose{{x, y}, pose.pitch * (1 + sign * kGrowth)}}) {
          if (const float score = score_of(tried);
              score > best + (tried.pitch < pose.pitch ? kLeastGainToShrink : kLeastGain))
            std::tie(best, pose) = std::pair(score, tried);
        }
      }
    }
    return best;
  }

  /// The model takes on how the thing looks now. While it is still like its first look, that holds the model
  /// back, or small errors would add up to a drift.
  void adapt(const Patch& seen) {
    constexpr float kRate = 0.07F;
    constexpr float kStillAlike = 0.7F;
    if (!seen.inside.contains(model_.inside)) return;
    const bool is_as_at_first =
        first_.inside.contains(seen.inside) && likeness(first_, seen, 0, 0) > kStillAlike;
    const float rate = model_.inside.contains(seen.inside) ? kRate : 1;  // More has come into the picture.
    const Patch& target = is_as_at_first ? first_ : seen;
    for (std::size_t i = 0; i < model_.samples.size(); ++i) {
      model_.samples[i] = static_cast<std::int16_t>(std::lrint(
          std::lerp(static_cast<float>(model_.samples[i]), static_cast<float>(target.samples[i]), rate)));
    }
    model_.inside = seen.inside;
  }

  float step_;
  Box first_box_;
  float first_pitch_ = 1;
  Pose pose_;
  Point velocity_;
  float usual_likeness_ = 0.8F;
  Patch first_;
  Patch model_;
};

}  // namespace

int shrinking_to_follow(const Box& box) {
  return std::max(static_cast<int>(kContext * std::sqrt(area(box)) / kGridSide), 1);
}

std::vector<Box> follow_box(const GreyPicture& first, const Box& box,
                            const std::function<std::optional<GreyPicture>()>& next) {
  constexpr int kPatience = 20;  // Frames in which something may pass in front of it.
  constexpr int kKeptAfterLoss = 3;
  constexpr float kMarginInAFrame =
      0.006F;  // Of its size, on each side. The size lags behind a thing that grows.
  constexpr float kMostMargin = 0.06F;
  const Box whole = {0, 0, first.step * static_cast<float>(first.size.width),
                     first.step * static_cast<float>(first.size.height)};
  Follower follower(first, box);
  std::vector<Box> boxes;
  std::size_t kept = kKeptAfterLoss;
  for (int misses = 0; misses < kPatience;) {
    const std::optional<GreyPicture> picture = next();
    if (!picture) break;
    misses = follower.step(*picture) ? 0 : misses + 1;
    const float inside = overlap_area(follower.box(), whole) / area(follower.box());
    if (inside <= 0) break;
    const Box found = follower.box();
    const float margin = std::min(kMarginInAFrame * static_cast<float>(boxes.size() + 1), kMostMargin);
    boxes.push_back({found.x - margin * found.width, found.y - margin * found.height,
                     (1 + 2 * margin) * found.width, (1 + 2 * margin) * found.height});
    // What is leaving the picture cannot be matched, and still shows.
    if (misses == 0 || (inside < 0.5F && kept >= boxes.size())) kept = boxes.size() + kKeptAfterLoss;
  }
  boxes.resize(std::min(kept, boxes.size()));
  return boxes;
}

}  // namespace mien::track
