#include "redact/cover_planner.h"

#include "redact/boxes.h"

namespace mien::redact {
namespace {

/// From 0.2 to 1: how much a face of this size tells of who it is.
float exposure_of(const Box& face) { return std::lerp(0.2F, 1.F, ramp(longer_side(face), 10, 48)); }

}  // namespace

CoverPlanner::CoverPlanner(TrackLog& log, const PlannerOptions& options, const std::set<int>& always_covered)
    : log_(log), options_(options), always_covered_(always_covered) {
  log_.rewind();
}

std::optional<FramePlan> CoverPlanner::next() {
  if (!advance()) return std::nullopt;
  FramePlan plan = {frame_, window_[now_].time};
  std::vector<int> undetected = trails_.tracks();
  for (const TrackBox& seen : window_[now_].faces) {
    if (seen.score == 0) continue;
    std::erase(undetected, seen.track);
    plan_detected(seen, plan);
  }
  std::vector<Box> detected;
  for (const Cover& cover : plan.covers) detected.push_back(cover.face);
  for (const int track : undetected) plan_undetected(track, detected, plan);

  std::vector<Box> clear;
  for (const TrackBox& seen : plan.left_clear) {
    if (seen.score >= options_.sure_score) clear.push_back(seen.box);
  }
  for (Cover& cover : plan.covers)
    cover.box = in_whole_pixels(cover.is_clear ? cover.box : giving_way(cover.box, cover.face, clear));
  std::erase_if(plan.covers,
                [&](const Cover& cover) { return overlap_area(cover.box, box_of(options_.frame)) <= 0; });
  for (const int track : undetected) note_loose_end(track, plan);
  return plan;
}

std::set<int> CoverPlanner::tracks_that_change() {
  std::set<int> tracks;
  while (advance()) {
    for (const TrackBox& seen : window_[now_].faces) {
      if (seen.score > 0 && !tracks.contains(seen.track) && exceptions().may_turn_into_someone_else(seen))
        tracks.insert(seen.track);
    }
  }
  return tracks;
}

bool CoverPlanner::advance() {
  if (++now_ > Exceptions::memory(options_.reach)) {
    window_.pop_front();
    --now_;
  }
  trails_.forget_before(++frame_);
  while (std::ssize(window_) <= now_ + lookahead(options_)) {
    std::optional<FrameBoxes> frame = log_.next();
    if (!frame) break;
    trails_.add(window_.emplace_back(std::move(*frame)));
  }
  return now_ < std::ssize(window_);
}

void CoverPlanner::plan_detected(const TrackBox& seen, FramePlan& plan) const {
  constexpr float kMotionBlur =
      0.25F;  // How far a face is smeared each way, in its steps from frame to frame.
  const Verdict verdict = trails_.verdict(seen.track);
  const float exposure = exposure_of(seen.box);
  if (verdict != Verdict::kFace) {
    constexpr float kIfCovered = 0.6F;  // It can then show only between its detections.
    const float risk =
        trails_.confidence(seen.track) * exposure * (verdict == Verdict::kDoubtful ? kIfCovered : 1);
    plan.risks.push_back({Doubt::Kind::kFaint, verdict == Verdict::kNoFace ? 0 : seen.track, seen.box, risk});
    if (verdict < Verdict::kDoubtful && seen.score < options_.sure_score) return;
  }
  const Point step = trails_.velocity_on_screen(seen.track, frame_);
  // A faint detection's box is less exact.
  const float error = 0.12F * longer_side(seen.box) *
                      ramp(seen.score, std::lerp(options_.sure_score, 1.F, 0.6F), options_.sure_score);
  const auto smear = [&](float distance) {
    return error + std::min(kMotionBlur * std::abs(distance), seen.box.height / 2);
  };
  const bool is_clear = exceptions().may_stay_clear(seen);
  const Box face = uncut(seen.box, options_.frame);
  const Box smeared = grown(face, smear(step.x), smear(step.y));
  plan.covers.push_back({seen.track, with_margin(smeared, face), smeared, is_clear,
                         seen.score * exposure * share_within(seen.box, box_of(options_.frame))});
  if (is_clear) {
    plan.left_clear.push_back(seen);
  } else if (seen.judgement.is_uncertain != 0 || seen.judgement.decision == Decision::kClear) {
    constexpr float kRiskOfACoveredFace = 0.1F;
    plan.risks.push_back({Doubt::Kind::kUncertain, seen.track, seen.box, kRiskOfACoveredFace * seen.score});
  }
}

void CoverPlanner::plan_undetected(int track, std::span<const Box> detected, FramePlan& plan) const {
  const Verdict verdict = trails_.verdict(track);
  if (verdict < Verdict::kDoubtful) return;
  std::optional<Guess> guess =
      trails_.guess(track, frame_, verdict == Verdict::kFace ? options_.reach : options_.reach / 4);
  if (guess && guess->is_bridge) {
    const float risk =
        0.6F * ramp(guess->spread, 0.1F, 1.5F) * trails_.confidence(track) * exposure_of(guess->face);
    plan.risks.push_back({Doubt::Kind::kUnseen, track, guess->box, risk});
  }
  // The particle filter may still have the face.
  const std::vector<TrackBox>& faces = window_[now_].faces;
  if (const auto followed = std::ranges::find(faces, track, &TrackBox::track);
      followed != faces.end() && verdict == Verdict::kFace) {
    if (guess && overlap_area(guess->box, followed->box) > 0) guess->box = hull(guess->box, followed->box);
    if (!guess) guess = {followed->box, followed->box};
  }
  if (!guess) return;
  // Where another face is seen in full, this one is not.
  const auto hides = [&](const Box& other) { return intersection_over_union(guess->box, other) > 0.5F; };
  if (std::ranges::none_of(detected, hides))
    plan.covers.push_back({track, with_margin(guess->box, guess->face), guess->box,
                           exceptions().is_between_clear_faces(track)});
}

/// The first frame in which a face that was lost, or is not yet found, has no cover.
void CoverPlanner::note_loose_end(int track, FramePlan& plan) const {
  const int distance = options_.reach + 1;
  const std::optional<float> score = trails_.loose_end(track, frame_, distance);
  const std::optional<Guess> guess = score ? trails_.guess(track, frame_, distance) : std::nullopt;
  if (!score || !guess || trails_.verdict(track) != Verdict::kFace) return;
  // A face that turns away fades first. One that is lost at its best is more likely still there.
  const float risk = std::lerp(0.5F, 1.F, ramp(*score, options_.sure_score, 0.9F)) *
                     trails_.confidence(track) * exposure_of(guess->face) *
                     ramp(share_within(guess->face, box_of(options_.frame)), 0.2F, 0.8F);
  plan.risks.push_back({Doubt::Kind::kUnseen, track, guess->box, risk});
}

}  // namespace mien::redact
