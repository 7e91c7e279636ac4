#pragma once

#include "redact/track_log.h"

namespace mien::redact {

enum class Verdict {
  kNoFace,    ///< It is not covered.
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
  float sure_score_;
  int detections_ = 0;
  float best_score_ = 0;
  float support_ = 0;  // Detections, each weighted by its score.
  int looks_ = 0;      // Of the mesh.
  float best_mesh_ = -INFINITY;
};

}  // namespace mien::redact
