#pragma once

// Frames out. Errors name the file.

#include <filesystem>

#include "video/source.h"

namespace mien::video {

class Sink {
 public:
  /// One that was not finished leaves nothing behind.
  virtual ~Sink() = default;

  /// Returns false if a window was closed.
  virtual bool write(const Frame& frame) = 0;
  virtual void finish() = 0;
};

/// The extension chooses the format. All but .y4m need ffmpeg, and keep the times and the sound.
std::unique_ptr<Sink> open_sink(const std::filesystem::path& path, const StreamInfo& info);

/// Plays the frames with ffplay.
std::unique_ptr<Sink> open_window(const StreamInfo& info);

}  // namespace mien::video
