#pragma once

#include "api/redact/redaction_policy.h"
#include "api/redact/video_input.h"
#include "api/video/video_tracker.h"
#include "redact/roster.h"

namespace mien::engine {

/// The first pass of a blur, which finds and judges the faces of every frame.
class FacePass {
 public:
  /// What it has found so far.
  struct Findings {
    redact::TrackLog log;
    redact::PlannerOptions planning;
    std::int64_t frames = 0;           ///< In the log.
    std::int64_t expected_frames = 0;  ///< A guess; 0 if there is none.
    std::set<int> always_covered;
    std::map<std::int64_t, Match> people;  ///< Those who were named in any frame.
    redact::Likenesses likenesses;
  };

  /// The log lies on the disk of `output`.
  FacePass(const BlurOptions& blur, const EngineOptions& options, const std::filesystem::path& output);

  Findings& findings() { return findings_; }
  /// For the likenesses, if there are any.
  embed::Matching matching() const;
  /// Whether a face at the video's end can change what is covered at its start.
  bool decides_late() const { return !blur_.only.empty(); }

  void run(const VideoInput& input, const std::function<void()>& after_frame);

 private:
  redact::TrackBox judge(const track::Observation& observation);
  /// Has the face mesh look at the faces whose tracks are still in doubt.
  void confirm(VideoTracker& tracker, const track::MultiFaceTracker::Step& step,
               std::span<redact::TrackBox> seen);
  const embed::FaceMesh* mesh_for(const VideoTracker& tracker);

  const BlurOptions& blur_;
  float min_score_;
  std::unique_ptr<Recognizer> recognizer_;
  RedactionPolicy policy_;
  Findings findings_;
  std::set<int> judged_clear_;  // In any frame so far.
  std::map<int, redact::Evidence> evidence_;
  std::optional<std::unique_ptr<embed::FaceMesh>> mesh_;  // Null if it cannot be had.
};

}  // namespace mien::engine
