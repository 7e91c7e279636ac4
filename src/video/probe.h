#pragma once

#include "video/source.h"

namespace mien::video {

/// What ffprobe tells of a file's first video stream.
struct Probe {
  double seconds = 0;  ///< From its first frame to its end; 0 if the file does not say.
  bool has_sound = false;
  bool is_rgb = false;
  std::string matrix;  ///< ffmpeg's name for it; may be empty.
  std::vector<std::string> colour_tags;
};

/// Throws if the file holds no video.
Probe probe(const std::string& file);

/// ffmpeg's options for reading a file and nothing else, whatever its name and even if it is a playlist.
std::vector<std::string> file_input(const std::string& file);

/// One of ffmpeg's messages, without the names of its parts and of the file.
std::string plain_message(std::string message);

inline void append(std::vector<std::string>& command, const std::vector<std::string>& more) {
  command.insert(command.end(), more.begin(), more.end());
}

}  // namespace mien::video
