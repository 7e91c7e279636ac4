#pragma once

// Frames in. Errors give the cause alone, and the caller adds the name.

#include <functional>
#include <memory>
#include <string>

#include "base/frame.h"
#include "base/process.h"
#include "video/sampling.h"

namespace mien::video {

struct Ratio {
  int numerator = 0;
  int denominator = 1;

  double value() const { return 1. * numerator / denominator; }
};

enum class FieldOrder { kProgressive, kTopFirst, kBottomFirst };

struct SoundTrack {
  std::string codec;  ///< ffmpeg's name for it.
  int channels = 0;
};

/// What an output needs in order to play like its input.
struct StreamInfo {
  FrameFormat format;
  Ratio rate = {25, 1};
  Ratio time_base = {1, 25};  ///< Every frame's time is a multiple of it.
  Ratio aspect = {1, 1};      ///< Of a pixel.
  FieldOrder field_order = FieldOrder::kProgressive;
  std::vector<std::string> colour_tags;  ///< As options of ffmpeg's setparams filter.
  bool from_rgb = false;
  std::string sound_file;  ///< The file that holds `sound_tracks`.
  std::vector<SoundTrack> sound_tracks;
  std::int64_t frames = 0;  ///< A guess; 0 if there is none.
  bool live = false;        ///< Frames come whether or not they are taken.
  Sampling sampling;        ///< `rate` and `frames` count the frames that it leaves out too.
};

class PacketReader;

class Source {
 public:
  virtual ~Source() = default;

  const StreamInfo& info() const { return info_; }

  /// Reuses the frame's memory. Returns false after the last, and throws if the video ends before it should.
  virtual bool read(Frame& frame) = 0;
  /// From any thread: makes a read that waits for data return or throw.
  virtual void interrupt() {}
  /// Says that no more frames may be wanted. It may then stop decoding ahead, and begin again at its first
  /// frame if it is read after all.
  virtual void set_aside() {}
  /// What was amiss without stopping it, once it is read to the end.
  virtual std::string warning() const { return {}; }
  /// Once it is read to the end: how long the last frame stays, as a multiple of the time before it.
  /// 0 unless that is over a second.
  virtual double last_frame_hold() const { return 0; }
  virtual bool is_compressed() const { return false; }
  /// The same video before decoding, from its start. Null unless it is compressed. Throws as a PacketReader
  /// does.
  virtual std::shared_ptr<PacketReader> open_packets() const { return nullptr; }

 protected:
  StreamInfo info_;
};

/// A file, a camera's device, a stream's address, or - for standard input. All but Y4M need ffmpeg.
std::unique_ptr<Source> open_source(const std::string& name);

/// Whether that name is of a camera or a stream.
bool is_live(const std::string& name);

/// Pictures of one size as frames, from the `first` on. `picture` decodes one.
std::unique_ptr<Source> open_pictures(std::size_t count, std::function<Image(std::size_t)> picture,
                                      std::int64_t first = 0);

}  // namespace mien::video
