#pragma once

#include "api/redact/output_check.h"
#include "api/redact/video_input.h"
#include "video/read_ahead.h"
#include "video/write_behind.h"

namespace mien::engine {

/// Writes the covered copy of a video. The caller's thread only says what to cover: others read, paint, check
/// and write the frames.
class CoverPass {
 public:
  struct Setup {
    const VideoInput& input;
    std::filesystem::path output;
    RedactionPlan::Look look;
    bool nvenc = false;
    int check_interval = 0;
    EngineOptions options;  ///< With a session.
  };

  /// With a `hold` from `missed_hold`, it is a second try, and repeats no notice.
  explicit CoverPass(const Setup& setup, double hold = 0);

  const video::StreamInfo& info() const { return source_->info(); }
  std::int64_t frames() const { return frames_; }

  /// Returns false if the video has no further frame.
  bool cover_next(std::vector<redact::Area> areas);
  /// Once, after the last frame: whether the video ends there too.
  bool is_at_end();
  /// An encoder must know from its start that the last frame is held, and only decoding that frame tells. If
  /// this is not 0 at the end, the work must be done again.
  double missed_hold() const { return takes_hold_ ? source_->last_frame_hold() : 0; }
  /// Returns the faces that still show. `times` are those of all the frames.
  std::vector<Doubt> finish(std::span<const double> times);

 private:
  std::unique_ptr<video::Sink> open_output(double hold);

  const Setup& setup_;
  std::unique_ptr<video::Source> source_;
  bool takes_hold_ = false;
  VideoCheck check_;
  video::WriteBehind writer_;
  video::ReadAhead reader_{*source_, video::Dropping::kNever};
  Frame frame_;
  std::int64_t frames_ = 0;
};

}  // namespace mien::engine
