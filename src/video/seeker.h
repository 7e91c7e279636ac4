#pragma once

// Random access to the frames of a video that was read through once, so that their times are known.

#include <span>

#include "video/probe.h"

namespace mien::video {

/// Threads may share it. Errors give the cause alone.
class Seeker {
 public:
  /// Opens the video at this frame or any earlier one. `Frame::index` tells which.
  using Open = std::function<std::unique_ptr<Source>(std::int64_t)>;

  /// Reads frames in order.
  class Cursor {
   public:
    Cursor(const Seeker& seeker, std::int64_t first) : seeker_(seeker), next_(first) {}

    std::int64_t next() const { return next_; }
    /// Throws past the last frame.
    void read(Frame& frame);

   private:
    /// These return false if the frame that comes does not have its known time.
    bool read_after_seeking(Frame& frame);
    bool read_on(Frame& frame);

    const Seeker& seeker_;
    std::int64_t next_;
    std::unique_ptr<Source> source_;
    bool has_sought_ = false;
  };

  /// `file` is the video's, if it is compressed; ffmpeg then seeks in it where that is exact.
  Seeker(Open open, const std::string& file, std::vector<double> times);

  std::int64_t frames() const { return std::ssize(times_); }

 private:
  /// The frame that has this time in the file; -1 if none has.
  std::int64_t frame_at(double own_time) const;

  Open open_;
  std::string file_;
  std::vector<double> times_;
  std::optional<Probe> probed_;  // Empty if the file cannot be sought in.
  double offset_ = 0;            // From `times_` to the file's own.
};

}  // namespace mien::video
