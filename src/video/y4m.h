#pragma once

// YUV4MPEG2: a line of header, and then frames at a steady rate, each after a line of its own.

#include "video/interruptible_reader.h"
#include "video/source.h"

namespace mien::video {

inline constexpr std::string_view kY4mMagic = "YUV4MPEG2";

class Y4mReader {
 public:
  /// Reads the header. `reader` must outlive it.
  explicit Y4mReader(InterruptibleReader& reader);

  const StreamInfo& info() const { return info_; }
  /// As Source::read.
  bool read(Frame& frame);

 private:
  void read_colour(std::string_view name);

  InterruptibleReader& input_;
  StreamInfo info_;
  bool grey_ = false;
  std::int64_t next_ = 0;
};

std::string y4m_header(const StreamInfo& info);
inline constexpr std::string_view kY4mFrameLine = "FRAME\n";

/// 420, 422 and so on.
std::string sampling_name(const FrameFormat& format);

/// Of text such as 30000:1001; empty unless both parts are positive.
std::optional<Ratio> parse_ratio(std::string_view text, char separator);

}  // namespace mien::video
