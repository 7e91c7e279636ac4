// With YuNet, nearly every real face's track reaches 0.85 at some time, and hands, ears and leaves stay under
// 0.82. The mesh sees few false faces, but it also misses small, turned and half-hidden real ones. So it can
// confirm any track, and speak against only a large and faint one.

#include "redact/evidence.h"

namespace mien::redact {
namespace {

constexpr float kPlainShare = 0.55F;  // Of the way from the minimum score to 1.
constexpr float kFaintShare = 0.75F;  // Of the minimum score.
constexpr float kMeshSeesAFace = 3;   // Logits.
constexpr float kMeshSeesNone = -4;
constexpr float kLeastSizeForMesh = 20;
constexpr float kLeastSizeToRefute = 48;
constexpr int kLastingDetections = 6;

}  // namespace

bool Evidence::wants_mesh(const TrackBox& seen) const {
  constexpr float kClearlyBetter = 0.03F;
  Evidence then = *this;
  then.add(seen);
  return then.verdict() != Verdict::kFace && longer_side(seen.box) >= kLeastSizeForMesh &&
         seen.score > score_shown_to_mesh_ + kClearlyBetter;
}

void Evidence::add(const TrackBox& seen) {
  best_score_ = std::max(best_score_, seen.score);
  if (seen.score >= kFaintShare * sure_score_) ++detections_;
  if (std::isnan(seen.mesh)) return;
  score_shown_to_mesh_ = seen.score;
  best_mesh_ = std::max(best_mesh_, seen.mesh);
  size_shown_to_mesh_ = longer_side(seen.box);
}

float Evidence::confidence() const {
  if (verdict() == Verdict::kFace) return 1;
  const float by_score =
      ramp(best_score_, kFaintShare * sure_score_ * 0.8F, std::lerp(sure_score_, 1.F, kPlainShare));
  return 0.7F * by_score * (is_refuted() ? 0.4F : 1);
}

Verdict Evidence::verdict() const {
  if (best_score_ >= std::lerp(sure_score_, 1.F, kPlainShare) || best_mesh_ >= kMeshSeesAFace)
    return Verdict::kFace;
  if (is_refuted()) return best_score_ >= sure_score_ ? Verdict::kUnlikely : Verdict::kNoFace;
  return best_score_ >= sure_score_ || detections_ >= kLastingDetections || best_mesh_ > 0
             ? Verdict::kDoubtful
             : Verdict::kNoFace;
}

bool Evidence::is_refuted() const {
  return size_shown_to_mesh_ >= kLeastSizeToRefute && best_mesh_ < kMeshSeesNone;
}

}  // namespace mien::redact
