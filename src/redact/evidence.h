#pragma once

#include "redact/track_log.h"

namespace mien::redact {

enum class Verdict {
  kNoFace,    ///< It is not covered.
  kUnlikely,  ///< It is covered only in the frames in which the detector is sure of it.
  kDoubtful,  ///< It is covered only around its detections.
  kFace,      ///< It is also followed where the detector loses it.
};

/// What speaks for and against a track being a face.
class Evidence {
 public:
  /// `sure_score` is the detector's minimum score for other jobs.
  explicit Evidence(float sure_score) : sure_score_(sure_score) {}

  /// Whether the mesh should look at this detection before it is added.
  bool wants_mesh(const TrackBox& seen) const;
  void add(const TrackBox& seen);

  /// From 0 to 1.
  float confidence() const;
  Verdict verdict() const;

 private:
  bool is_refuted() const;

  float sure_score_;
  int detections_ = 0;  // But for the faintest.
  float best_score_ = 0;
  float best_mesh_ = -INFINITY;
  float score_shown_to_mesh_ = 0;  // These two are of the last face that it looked at.
  float size_shown_to_mesh_ = 0;
};

}  // namespace mien::redact
