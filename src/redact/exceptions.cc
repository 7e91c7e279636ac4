#include "redact/exceptions.h"

#include <map>

namespace mien::redact {
namespace {

/// Null if the detector did not find the track's face in this frame.
const TrackBox* detection_of(int track, const FrameBoxes& frame) {
  const auto seen = std::ranges::find(frame.faces, track, &TrackBox::track);
  return seen != frame.faces.end() && seen->score > 0 ? &*seen : nullptr;
}

}  // namespace

std::pair<int, int> Exceptions::frames_within(int distance) const {
  int first = now_;
  int end = now_ + 1;
  while (first > std::max(now_ - distance, 0) && !window_[first].cut) --first;
  while (end <= now_ + distance && end < std::ssize(window_) && !window_[end].cut) ++end;
  return {first, end};
}

bool Exceptions::is_between_clear_faces(int track) const {
  const auto [first, end] = frames_within(close_);
  const auto has_clear_face = [&](const FrameBoxes& frame) {
    const TrackBox* seen = detection_of(track, frame);
    return seen != nullptr && seen->judgement.decision == Decision::kClear && seen->ambiguous == 0;
  };
  return !always_covered_.contains(track) &&
         std::any_of(window_.begin() + first, window_.begin() + now_, has_clear_face) &&
         std::any_of(window_.begin() + now_ + 1, window_.begin() + end, has_clear_face);
}

/// Among the many frames of a stranger, a few pass any test by chance.
bool Exceptions::is_mostly_clear(int track) const {
  int balance = 0;
  for (auto [at, end] = frames_within(close_); at < end; ++at) {
    if (const TrackBox* seen = detection_of(track, window_[at]))
      balance += seen->judgement.decision == Decision::kClear ? 1 : -1;
  }
  return balance > 0;
}

/// In a dissolve or a wipe, a face passes for one person while much of another still shows. That other is
/// then seen before or after: in the same track, or at the same place and never beside it. The change is over
/// only when the evidence has levelled off.
bool Exceptions::may_turn_into_someone_else(const TrackBox& seen) const {
  constexpr float kSamePlace = 0.3F;
  constexpr float kLevel = 0.05F;
  std::map<int, std::vector<int>> suspects;  // How many frames away each one was judged to need a cover.
  std::set<int> companions;
  float best_evidence = -INFINITY;
  for (auto [at, end] = frames_within(memory_); at < end; ++at) {
    const TrackBox* own = detection_of(seen.track, window_[at]);
    if (own != nullptr) best_evidence = std::max(best_evidence, own->judgement.evidence);
    for (const TrackBox& other : window_[at].faces) {
      if (other.score == 0) continue;
      if (own != nullptr && other.track != seen.track) companions.insert(other.track);
      if (other.judgement.decision != Decision::kCover || other.ambiguous != 0) continue;
      if (other.track != seen.track && intersection_over_union(other.box, seen.box) <= kSamePlace) continue;
      suspects[other.track].push_back(std::abs(at - now_));
    }
  }
  const bool has_levelled_off = seen.judgement.evidence > std::max(best_evidence - kLevel, 0.F);
  return std::ranges::any_of(suspects, [&](const auto& suspect) {
    const auto& [track, distances] = suspect;
    // A frame or two may only be of a face that is half hidden.
    if (companions.contains(track) || std::ssize(distances) < close_) return false;
    return std::ranges::min(distances) <= 2 * close_ || !has_levelled_off;
  });
}

bool Exceptions::may_stay_clear(const TrackBox& seen) const {
  const Decision decision = seen.judgement.decision;
  return decision != Decision::kCover && seen.ambiguous == 0 && !always_covered_.contains(seen.track) &&
         (decision == Decision::kClear || is_between_clear_faces(seen.track)) &&
         is_mostly_clear(seen.track) && !may_turn_into_someone_else(seen);
}

}  // namespace mien::redact
