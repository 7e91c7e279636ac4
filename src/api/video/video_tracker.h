#pragma once

#include "embed/face_mesh.h"
#include "engine/pipeline/recognizer.h"
#include "track/multi_face_tracker.h"
#include "video/source.h"

namespace mien::engine {

/// The videos of one job, which share the session's threads and its device.
struct VideoCounts {
  std::size_t in_all = 1;
  int at_once = 1;
};

/// A tracker on the device that suits its video.
class VideoTracker {
 public:
  /// It names faces by `identifier` unless that is null, and must not outlive that or the recognizer.
  VideoTracker(Recognizer& recognizer, analysis::Identifier* identifier, const TrackerOptions& options,
               const track::TrackThresholds& thresholds, const video::StreamInfo& info,
               const VideoCounts& counts = {});

  /// See MultiFaceTracker::warm_up.
  void warm_up(Size frames);
  track::MultiFaceTracker::Step step(const Frame& frame);
  /// It leaves `busy_threads` of its share to others.
  track::MultiFaceTracker::Step step(track::PreparedFrame& prepared, int busy_threads);
  /// The mesh's logit for each of these faces of the last step.
  std::vector<float> look_with(const embed::FaceMesh& mesh, std::vector<Face> faces);

  // For preparing its frames.
  const ModelSet& models() const { return models_; }
  const WorkspacePool& pool() const { return pool_; }
  const analysis::FrameAnalyzer& analyzer() const { return tracker_->analyzer(); }
  const track::TrackThresholds& thresholds() const { return thresholds_; }
  float embedded_share() const { return tracker_->embedded_share(); }
  bool detects_every_frame() const { return detects_every_frame_; }
  bool is_alone() const { return is_alone_; }
  /// Its share of the session's threads.
  int threads() const { return threads_; }

 private:
  ModelSet& models_;
  WorkspacePool& pool_;
  track::TrackThresholds thresholds_;
  bool detects_every_frame_;
  bool is_alone_;
  int threads_;
  std::shared_ptr<compute::Workspace> workspace_;
  std::unique_ptr<track::MultiFaceTracker> tracker_;
};

}  // namespace mien::engine
