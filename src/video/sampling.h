#pragma once

// Which frames a job gets that need not see them all. ffmpeg and a GPU's decoder follow the same rule, so
// one can take over from the other.

#include <optional>
#include <string>

#include "base/coded_video.h"

namespace mien::video {

struct Sampling {
  int per_second = 0;  ///< The first frame of each such part of a second is taken; 0 takes every frame.
  /// Whether only the frames that others are predicted from are decoded.
  bool references_only = false;

  /// `previous` is the time of the decoded frame before this one, if there is one.
  bool takes(double time, std::optional<double> previous) const;
  /// The same as a filter of ffmpeg's, with a comma after it; or empty.
  std::string filter() const;
};

/// What the headers of a packet's NAL units tell.
struct PacketRole {
  bool is_reference = false;    ///< False only if it has slices, and all say that nothing refers to them.
  bool has_parameters = false;  ///< Whether it also holds settings for later pictures.
};

PacketRole role_of(const Packet& packet, VideoCodec codec);

}  // namespace mien::video
