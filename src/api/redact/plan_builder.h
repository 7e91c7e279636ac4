#pragma once

#include "api/redact/face_pass.h"
#include "redact/doubts.h"
#include "redact/plan.h"

namespace mien::engine {

/// The stretches in which faces are left clear.
class ClearStretches {
 public:
  /// Returns the stretch that now ends at this frame. Another `person` in the same track begins a new one.
  Appearance& add(int track, std::int64_t person, std::int64_t frame, double time);
  /// By their first frames.
  std::vector<Appearance> finish();

 private:
  std::vector<Appearance> stretches_;
  std::map<std::pair<int, std::int64_t>, std::size_t> latest_;
};

/// Turns the first pass's findings into each frame's areas, and then into a plan and a summary.
class PlanBuilder {
 public:
  struct Result {
    RedactionPlan plan;  ///< Without its source and its look.
    BlurSummary summary;
  };

  /// Without `keeps_places`, the plan has no tracks.
  PlanBuilder(FacePass& pass, bool keeps_places);

  /// Whether the findings reach far enough for `next`, although they are not complete.
  bool can_plan_next() const;
  /// Empty after the last frame.
  std::optional<std::vector<redact::Area>> next();
  Result finish();

 private:
  void note_clear(const redact::TrackBox& seen, const redact::FramePlan& frame);

  FacePass& pass_;
  const FacePass::Findings& findings_;
  bool keeps_places_;
  redact::CoverPlanner planner_;
  redact::Roster roster_{keeps_places_};
  redact::DoubtList doubts_;
  ClearStretches left_clear_;
  std::vector<double> times_;
};

/// The summary of rendering a video's plan, as far as the plan tells it.
BlurSummary summary_of(const RedactionPlan& plan);

}  // namespace mien::engine
