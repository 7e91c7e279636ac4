#pragma once

// Compressed video, on its way from a demuxer to a hardware decoder.

#include "base/frame.h"

namespace mien {

enum class VideoCodec { kH264, kHevc };

struct CodedVideo {
  VideoCodec codec = VideoCodec::kH264;
  FrameFormat format;     ///< Of the upright frames, which are progressive and 4:2:0, with 8 or 10 bits.
  int quarter_turns = 0;  ///< Clockwise, from a coded picture to an upright frame: 0 to 3.

  MIEN_PORTABLE Size coded_size() const {
    return quarter_turns % 2 == 0 ? format.size : Size{format.size.height, format.size.width};
  }
};

/// One picture, as an Annex B byte stream.
struct Packet {
  std::vector<std::uint8_t> bytes;
  std::int64_t stamp = 0;  ///< When it is shown, in the stream's time base.
  bool is_hidden = false;  ///< Whether an edit list leaves it out. Other pictures may still refer to it.
};

}  // namespace mien
