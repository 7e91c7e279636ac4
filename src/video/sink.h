#pragma once

// Frames out. Errors name the file.

#include <filesystem>

#include "mien/options.h"
#include "video/encoding.h"

namespace mien::video {

class Sink {
 public:
  /// One that was not finished leaves nothing behind.
  virtual ~Sink() = default;

  /// False if its frames come at a steady rate, whatever their times.
  virtual bool keeps_times() const { return true; }
  /// Before the first write: makes the last frame stay, as in Source::last_frame_hold, if the format can.
  virtual void hold_last_frame(double /*hold*/) {}
  /// Returns false if a window was closed.
  virtual bool write(const Frame& frame) = 0;
  virtual void finish() = 0;
};

/// The extension chooses the format. All but .y4m need ffmpeg, and keep the times and the sound.
/// `notice` hears of sound that is converted or left out.
std::unique_ptr<Sink> open_sink(const std::filesystem::path& path, const StreamInfo& info,
                                const EncoderOptions& encoder, const NoticeSink& notice);

/// Plays the frames with ffplay.
std::unique_ptr<Sink> open_window(const StreamInfo& info);

}  // namespace mien::video
