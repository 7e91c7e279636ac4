#pragma once

// What ffmpeg is told in order to write a video.

#include <optional>

#include "video/source.h"

namespace mien::video {

/// What becomes of one sound track, from the least change to the most.
enum class SoundHandling {
  kCopy,
  kEncode,
  kUsualLayout,  ///< Encoded with the usual layout for its number of channels, which some encoders need.
  kStereo,
  kDrop,
};

struct EncoderOptions {
  bool nvenc = false;  ///< Whether an NVIDIA GPU encodes, which it can only where `takes_h264`.
};

bool takes_h264(const std::string& extension);

/// False where ffmpeg would copy sound that few players can play from such a file.
bool may_copy(const SoundTrack& track, const std::string& extension);

/// ffmpeg's name for the container that has this extension, if it is a common one.
std::optional<std::string> container_of(const std::string& extension);

/// All but the output's name, for frames that come as Matroska on standard input and begin at `start`
/// seconds. `sound` has an entry for each of the input's tracks.
std::vector<std::string> encoding_command(const StreamInfo& info, const std::string& extension,
                                          const EncoderOptions& encoder, std::span<const SoundHandling> sound,
                                          double start);

/// Further options that make the last frame stay, as in Source::last_frame_hold.
std::vector<std::string> hold_options(double hold);

}  // namespace mien::video
