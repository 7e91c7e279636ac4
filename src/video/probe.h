#pragma once

#include <optional>

#include "video/source.h"

namespace mien::video {

/// What ffprobe tells of a file's first video stream.
struct Probe {
  double start = 0;         ///< The time of its first frame.
  double seconds = 0;       ///< From there to its end; 0 if the file does not say.
  std::int64_t frames = 0;  ///< As its header counts them; 0 if it does not.
  double rate = 0;          ///< Frames a second, on average; 0 if the file does not say.
  /// When it was recorded, in ISO 8601: with a zone by the camera's clock, or else in UTC. It may be empty.
  std::string recorded;
  /// Unless the file tells, one that holds the frame times of every usual rate exactly.
  Ratio time_base = {1, 360'000};
  Size size;  ///< Of its first frames, cropped and upright.
  /// Clockwise, to make them upright. Empty if they are mirrored or turned by another angle.
  std::optional<int> quarter_turns;
  // These three are ffmpeg's names.
  std::string container;
  std::string codec;
  std::string pixel_format;
  std::vector<SoundTrack> sound_tracks;
  bool is_rgb = false;
  bool has_alpha = false;
  std::string decoder;           ///< One that must be used in place of the usual one; may be empty.
  bool has_camera_tags = false;  ///< Whether the file says when, where or with what it was recorded.
  /// False where `seconds` is only the distance between the first and last timestamps, which may jump.
  bool states_length = false;
  std::string matrix;  ///< ffmpeg's name for it; may be empty.
  std::vector<std::string> colour_tags;
};

/// Throws if the file holds no video.
Probe probe(const std::string& file);

/// Whether the file's packets go on to the end that its header states. It reads the whole file.
bool has_every_packet(const std::string& file, const Probe& probed);

/// Whether its frames come in several sizes. It decodes every key frame.
bool changes_size(const std::string& file);

/// Whether so many seconds are clearly fewer than the `stated` ones.
inline bool falls_short(double seconds, double stated) { return seconds + 1 < 0.98 * stated; }

/// Whether so many packets, which last so long, are all that the file's header states.
inline bool reaches_stated_end(const Probe& probed, std::int64_t packets, double seconds) {
  return (probed.frames > 0 && packets >= probed.frames) || !falls_short(seconds, probed.seconds);
}

/// ffmpeg's options for reading a file and nothing else, whatever its name and even if it is a playlist.
std::vector<std::string> file_input(const std::string& file);

/// Sets the weights in luma by ffmpeg's name for them, or by the size if that is empty.
void choose_matrix(FrameFormat& format, const std::string& name);

/// One of ffmpeg's messages, without the names of its parts and of the file.
std::string plain_message(std::string message);

inline void append(std::vector<std::string>& command, const std::vector<std::string>& more) {
  command.insert(command.end(), more.begin(), more.end());
}

}  // namespace mien::video
