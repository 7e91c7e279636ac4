#pragma once

#include "api/video/frame_feed.h"
#include "api/video/video_recognizer.h"

namespace mien::engine {

/// What the trackers of one job share: checked options, the models and the gallery.
struct TrackingSetup {
  TrackingSetup(const TrackerOptions& tracking, const EngineOptions& engine);

  TrackerOptions options;
  track::TrackThresholds thresholds;
  std::shared_ptr<Recognizer> recognizer;
  std::shared_ptr<analysis::Identifier> identifier;  ///< Null without a gallery.
  std::set<std::int64_t> only;
  VideoCounts counts;
};

/// The tracker, from frames to the faces that are wanted.
class TrackerImpl {
 public:
  explicit TrackerImpl(TrackingSetup setup) : setup_(std::move(setup)) {}
  TrackerImpl(const TrackerOptions& tracking, const EngineOptions& options) : setup_(tracking, options) {}

  /// Gets the device and the networks ready, once.
  const VideoTracker& prepare(const video::StreamInfo& info);
  std::vector<TrackedFace> step(const Frame& frame) { return wanted_faces(tracker_->step(frame)); }
  std::vector<TrackedFace> step(track::PreparedFrame& prepared, const FrameFeed& feed) {
    return wanted_faces(tracker_->step(prepared, feed.busy_threads()));
  }
  std::int64_t detections() const { return detections_; }

 private:
  std::vector<TrackedFace> wanted_faces(const track::MultiFaceTracker::Step& step);

  TrackingSetup setup_;
  std::unique_ptr<VideoTracker> tracker_;
  std::int64_t detections_ = 0;
};

/// Throws if the options make no sense for any video.
void check_playback(const PlaybackOptions& playback);

/// track_video, once its options and outputs are checked.
TrackingSummary track_one_video(const Video& video, const std::function<bool(const TrackedFrame&)>& sink,
                                const TrackingSetup& setup, const PlaybackOptions& playback);

}  // namespace mien::engine
