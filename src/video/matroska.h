#pragma once

// Just enough Matroska to hand ffmpeg bare frames with their times.

#include "video/source.h"

namespace mien::video {

std::string matroska_header(const StreamInfo& info);

/// What goes before a frame's bytes.
std::string matroska_frame_header(double seconds, std::size_t bytes);

}  // namespace mien::video
