#pragma once

#include <chrono>
#include <stop_token>

#include "video/y4m.h"

namespace mien::video {

/// Whether a camera's address names a file, and not a stream or a device.
bool is_recording(const std::string& address);

/// One connection to a camera, for a job that wants each frame as soon as it can be had, and not its
/// timestamp. A file is played at its own pace. Errors give the cause alone, without any password.
class CameraConnection {
 public:
  /// Waits for the first frame. It and `read` throw once nothing has come for `patience`.
  CameraConnection(std::string address, std::chrono::seconds patience, const std::stop_token& stop);

  /// A pixel's width over its height.
  double aspect() const { return reader_.info().aspect.value(); }
  /// Reuses the frame's memory. Returns false at the end of a file. A stream that ends throws, as does a
  /// stop.
  bool read(Frame& frame);

 private:
  InterruptibleReader& awaited_frames();
  void check_ending();

  std::string address_;
  Pipe pipe_ = Pipe::for_reading();
  Process ffmpeg_;
  InterruptibleReader frames_;
  std::stop_callback<std::function<void()>> on_stop_;
  Y4mReader reader_;
};

}  // namespace mien::video
