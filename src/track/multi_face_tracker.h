#pragma once

// The tracker: particle filters from frame to frame, corrected by a detector.

#include <atomic>

#include "mien/video.h"
#include "track/association.h"
#include "track/prepared_frame.h"
#include "track/shot_boundary.h"

namespace mien::track {

/// How readily tracks start, and how closely they are watched.
struct TrackThresholds {
  float starting_score = 0;    ///< Weaker detections only keep a track going.
  float sure_score = 0;        ///< A face with less must be found twice.
  double recheck_seconds = 0;  ///< Between embeddings of a face that is in no doubt.
  bool skip_refinement =
      false;  ///< Whether the detector takes second looks only at the faces to be embedded.
  bool names_each_face = false;  ///< Whether every detection is also named by its own embedding.
  bool measures_camera = false;  ///< Whether steps give the camera's motion. Every frame must be searched.
};

/// A track in one frame.
struct Observation {
  const Track* track = nullptr;  ///< Until the next step.
  float score = 0;               ///< The detector's; 0 if it did not find the face in this frame.
  bool ambiguous = false;        ///< Whether it may be another track's face.
  const Face* face = nullptr;    ///< The detection, until the next step.
};

compute::FilterSettings filter_settings(const TrackerOptions& options);

class MultiFaceTracker {
 public:
  /// `workspace` is on the device that runs the particle filters.
  MultiFaceTracker(const TrackerOptions& options, const TrackThresholds& thresholds,
                   analysis::FrameAnalyzer analyzer, std::shared_ptr<compute::Workspace> workspace);

  const analysis::FrameAnalyzer& analyzer() const { return analyzer_; }
  /// It has the picture of the last detection, until the next frame is taken from the feed.
  analysis::FrameAnalyzer& analyzer() { return analyzer_; }
  /// From any thread: the share of the detected faces that it has embedded of late.
  float embedded_share() const { return embedded_share_; }

  struct Step {
    bool cut = false;
    bool detected = false;
    std::vector<Observation> observations;  ///< By track.
    Transform camera;                       ///< Its motion since the frame before.
  };
  /// Runs the networks once, so that the first frame of a live source does not wait for them, and so that
  /// their memory is taken at the start.
  void warm_up(Size frames);
  Step step(const Frame& frame);
  /// Gives the same result, and does only what was not done ahead.
  Step step(PreparedFrame& prepared);

 private:
  /// `ahead` is null if the frame has not been searched.
  Step step(const LoadedFrame& frame, double time, FrameFaces* ahead);
  void advance();
  bool wants_detection() const;
  void detect(const compute::DeviceFrame& frame);
  void match_faces(FrameFaces& found);
  /// `ahead` has each face's copy from FrameFaces::embedded, or null. Returns how many needed it.
  std::size_t embed_where_needed(std::span<Face> faces, std::span<Face* const> ahead);
  void correct(Track& track, const Face& face, bool alike);
  void miss(Track& track, std::span<const Face> faces) const;
  void name_the_found();
  void forget_the_oldest();
  void queue_job(Track& track, compute::FilterJob job);
  void run_jobs();
  bool is_crossing(const Track& track) const;
  bool is_in_sight(const Track& track) const;

  TrackerOptions options_;
  TrackThresholds thresholds_;
  analysis::FrameAnalyzer analyzer_;
  std::shared_ptr<compute::Workspace> workspace_;
  compute::FilterSettings settings_ = filter_settings(options_);
  ShotDetector cuts_;
  LoadedFrame loaded_;  // These two serve frames that were not prepared.
  FrameFaces detected_;
  GreyPicture last_small_;
  compute::DeviceFrame frame_;
  double time_ = 0;
  std::uint64_t jobs_done_ = 0;
  int since_detection_ = 0;
  int last_id_ = 0;
  std::atomic<float> embedded_share_ = 0;
  bool names_are_stale_ = false;
  std::vector<Track> tracks_;
  std::vector<Face> faces_;         // Of the last detection.
  std::vector<Observation> found_;  // For each track, from this frame's detection.
  std::vector<compute::FilterJob> jobs_;
  std::vector<compute::Buffer> states_;  // All that were made. One that no track shares is free.
};

}  // namespace mien::track
