#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "video/seeker.h"

namespace mien::video {

/// Keeps the frames around the one that was last asked for, so that stepping either way does not wait. A step
/// back means decoding from a key frame, so one thread reads well behind, and another a little ahead.
class FrameCache {
 public:
  FrameCache(const Seeker& seeker, std::size_t frame_bytes);

  /// Threads take turns.
  std::shared_ptr<const Frame> get(std::int64_t index);

 private:
  using Lock = std::unique_lock<std::mutex>;

  void read_ahead(const std::stop_token& stop);
  void read_behind(const std::stop_token& stop);
  /// Reads the cursor's next frame with the lock released. A frame that fails is kept as null.
  bool take(Seeker::Cursor& cursor, Lock& lock);
  /// Of the frames from `first` to `last` that exist; -1 if none is missing.
  std::int64_t first_missing(std::int64_t first, std::int64_t last) const;

  const Seeker& seeker_;
  std::int64_t behind_;  // So many frames are kept before the current one, and half as many after it.
  std::mutex turn_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<std::int64_t, std::shared_ptr<const Frame>> frames_;
  std::int64_t current_ = 0;
  std::pair<std::int64_t, std::int64_t>
      coming_;                // The frames that are being read behind, without the second.
  std::exception_ptr error_;  // The latest.
  std::jthread reading_ahead_{[this](const std::stop_token& stop) { read_ahead(stop); }};
  std::jthread reading_behind_{[this](const std::stop_token& stop) { read_behind(stop); }};
};

}  // namespace mien::video
