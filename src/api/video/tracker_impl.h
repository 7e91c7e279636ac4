#pragma once

#include "api/video/video_recognizer.h"

namespace mien::engine {

/// The tracker, from frames to the faces that are wanted.
class TrackerImpl {
 public:
  TrackerImpl(const TrackerOptions& tracking, const EngineOptions& options);

  /// Gets the device and the networks ready, once.
  void prepare(const video::StreamInfo& info);
  std::vector<TrackedFace> step(const Frame& frame);
  std::int64_t detections() const { return detections_; }

 private:
  TrackerOptions options_;
  track::TrackThresholds thresholds_;
  std::unique_ptr<Recognizer> recognizer_;
  std::shared_ptr<analysis::Identifier> identifier_;  // Null without a gallery.
  std::set<std::int64_t> only_;
  std::unique_ptr<track::MultiFaceTracker> tracker_;
  Frame spare_;
  std::int64_t detections_ = 0;
};

}  // namespace mien::engine
