#include "api/redact/plan_builder.h"

namespace mien::engine {

Appearance& ClearStretches::add(int track, std::int64_t person, std::int64_t frame, double time) {
  constexpr double kLongestGap = 0.5;
  const auto [latest, is_new] = latest_.try_emplace({track, person});
  if (is_new || time - stretches_[latest->second].moment.end > kLongestGap) {
    latest->second = stretches_.size();
    stretches_.push_back({track, {}, {.first_frame = frame, .start = time}});
  }
  Appearance& stretch = stretches_[latest->second];
  stretch.moment.last_frame = frame;
  stretch.moment.end = time;
  return stretch;
}

std::vector<Appearance> ClearStretches::finish() {
  std::ranges::stable_sort(stretches_, {},
                           [](const Appearance& stretch) { return stretch.moment.first_frame; });
  return std::move(stretches_);
}

PlanBuilder::PlanBuilder(FacePass& pass, bool keeps_places)
    : pass_(pass),
      findings_(pass.findings()),
      keeps_places_(keeps_places),
      planner_(pass.findings().log, findings_.planning, findings_.always_covered) {}

bool PlanBuilder::can_plan_next() const {
  return findings_.frames > std::ssize(times_) + redact::CoverPlanner::lookahead(findings_.planning);
}

std::optional<std::vector<redact::Area>> PlanBuilder::next() {
  const std::optional<redact::FramePlan> frame = planner_.next();
  if (!frame) return std::nullopt;
  times_.push_back(frame->time);
  std::vector<redact::Area> areas;
  for (const redact::Cover& cover : frame->covers) {
    roster_.add(frame->frame, cover);
    areas.push_back({cover.track, cover.box, cover.is_clear});
  }
  for (const redact::Risk& risk : frame->risks) doubts_.add(frame->frame, risk, findings_.planning.reach);
  for (const redact::TrackBox& seen : frame->left_clear) note_clear(seen, *frame);
  return areas;
}

PlanBuilder::Result PlanBuilder::finish() {
  const std::map<int, int> numbers = roster_.join(findings_.likenesses, pass_.matching());
  const auto renumber = [&](int& track) { track = numbers.contains(track) ? numbers.at(track) : 0; };
  BlurSummary summary = {std::ssize(times_), roster_.count_covered(numbers), doubts_.shortlist(times_),
                         left_clear_.finish()};
  for (Doubt& doubt : summary.doubts) renumber(doubt.track);
  for (Appearance& stretch : summary.left_clear) renumber(stretch.track);
  RedactionPlan plan = {.times = std::move(times_), .doubts = summary.doubts};
  if (keeps_places_) plan.tracks = roster_.take_tracks(numbers);
  return {std::move(plan), std::move(summary)};
}

void PlanBuilder::note_clear(const redact::TrackBox& seen, const redact::FramePlan& frame) {
  // With `except` the person is why the face is clear, so another person makes another entry.
  Appearance& stretch =
      left_clear_.add(seen.track, pass_.decides_late() ? 0 : seen.person, frame.frame, frame.time);
  if (seen.person == 0 || (stretch.identity && stretch.identity->similarity <= seen.similarity)) return;
  stretch.identity = findings_.people.at(seen.person);
  stretch.identity->similarity = seen.similarity;
}

BlurSummary summary_of(const RedactionPlan& plan) {
  BlurSummary summary = {std::ssize(plan.times), 0, plan.doubts};
  ClearStretches left_clear;
  for (const RedactionPlan::Track& track : plan.tracks) {
    bool is_ever_covered = false;
    for (const RedactionPlan::Place& place : track.places) {
      const bool is_clear = place.is_clear || !track.is_covered;
      if (is_clear) left_clear.add(track.id, 0, place.frame, plan.times[place.frame]);
      is_ever_covered |= !is_clear;
    }
    summary.tracks += is_ever_covered ? 1 : 0;
  }
  summary.left_clear = left_clear.finish();
  return summary;
}

}  // namespace mien::engine
