#pragma once

#include "api/video/video_tracker.h"
#include "video/read_ahead.h"

namespace mien::engine {

struct FeedOptions {
  std::string name;  ///< The video's, for errors and notices.
  video::Dropping dropping = video::Dropping::kNever;
  std::int64_t first_frame = 0;  ///< The tracker will see none before it.
  bool needs_bytes = false;      ///< Whether the caller wants the frames on the host.
};

/// Brings a source's frames to a tracker. A thread reads them, or has the device decode them. If all are to
/// be searched and none may be dropped, other threads do that ahead of the tracker, many frames at once.
class FrameFeed {
 public:
  virtual ~FrameFeed() = default;

  /// It lasts until the next call. Null after the last frame. An error comes after the frames before it.
  virtual track::PreparedFrame* next() = 0;
  /// How many of the session's threads are searching frames.
  virtual int busy_threads() const { return 0; }
};

/// The feed must not outlive the source or the tracker.
std::unique_ptr<FrameFeed> open_feed(video::Source& source, const VideoTracker& tracker, FeedOptions options);

}  // namespace mien::engine
