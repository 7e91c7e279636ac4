#pragma once

#include "base/coded_video.h"
#include "video/interruptible_reader.h"
#include "video/probe.h"

namespace mien::video {

/// A file's compressed pictures, from ffmpeg as a demuxer. It takes only what a hardware decoder turns into
/// the same frames and times as ffmpeg's own. For all else it throws, with a cause that can follow "since".
class PacketReader {
 public:
  /// `info` is that of ffmpeg's own decoding.
  PacketReader(std::string file, Probe probed, const StreamInfo& info);

  const CodedVideo& video() const { return video_; }
  /// Reuses the packet's memory. Returns false after the last. Pictures that the sampling does not decode are
  /// left out or hidden.
  bool read(Packet& packet);
  /// From any thread: makes a read that waits for data throw.
  void interrupt() const;

 private:
  bool read_any(Packet& packet);
  void read_header();
  void check_messages() const;
  void check_ending();

  std::string file_;
  Probe probed_;
  Ratio time_base_;
  bool references_only_;
  CodedVideo video_;
  std::optional<Process> ffmpeg_;
  std::optional<InterruptibleReader> bytes_;
  std::optional<InterruptibleReader> lines_;
  std::int64_t packets_ = 0;
  double first_time_ = 0;
  double end_time_ = 0;
};

}  // namespace mien::video
