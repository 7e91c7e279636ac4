#include "redact/evidence.h"

namespace mien::redact {

bool Evidence::wants_mesh(const TrackBox& seen) const { return true; }

void Evidence::add(const TrackBox& seen) {
  ++detections_;
  best_score_ = std::max(best_score_, seen.score);
  if (std::isnan(seen.mesh)) return;
  ++looks_;
  best_mesh_ = std::max(best_mesh_, seen.mesh);
}

float Evidence::confidence() const { return best_score_; }

Verdict Evidence::verdict() const { return best_score_ > sure_score_ ? Verdict::kFace : Verdict::kDoubtful; }

}  // namespace mien::redact
