#pragma once

#include "engine/pipeline/onlooker.h"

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
  Onlooker onlooker_;
  std::set<std::int64_t> only_;
  std::unique_ptr<track::MultiFaceTracker> tracker_;
  Frame spare_;
  std::int64_t detections_ = 0;
};

}  // namespace mien::engine
