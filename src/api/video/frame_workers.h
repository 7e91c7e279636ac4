#pragma once

#include <atomic>

#include "api/video/video_tracker.h"
#include "video/ordered_ring.h"

namespace mien::engine {

/// Prepares frames ahead of a tracker. On the CPU each worker searches a whole frame on one core, which
/// shares nothing and waits for nobody. On a GPU a few workers take batches, so that uploads overlap
/// computing.
class FrameWorkers {
 public:
  FrameWorkers(const VideoTracker& tracker, const FrameFormat& format);

  /// It may have no workers, if there is nothing to do ahead.
  const video::RingShape& shape() const { return shape_; }
  /// How many of the session's threads they take while so many frames are unfinished.
  int threads_for(int frames) const { return search_ ? std::min(frames, shape_.workers) * threads_each_ : 0; }

  /// On that worker's thread. Once the device's memory has run short, the frames are left to the tracker.
  void prepare(int worker, std::span<track::PreparedFrame* const> frames);

 private:
  struct Worker {
    std::shared_ptr<compute::Workspace> workspace;
    analysis::FrameAnalyzer analyzer;
  };

  void load_and_search(Worker& worker, std::span<track::PreparedFrame* const> frames) const;
  void embed_ahead(analysis::FrameAnalyzer& analyzer, track::FrameFaces& found) const;

  const VideoTracker& tracker_;
  Runtime& runtime_;
  bool search_ = false;  // Whether they find the faces, and do not only load the frames.
  int threads_each_ = 1;
  video::RingShape shape_;
  std::vector<std::optional<Worker>> workers_;
  std::atomic<bool> is_short_of_memory_ = false;
};

}  // namespace mien::engine
