#include "video/camera.h"

#include "base/error.h"
#include "base/passwords.h"
#include "video/probe.h"

namespace mien::video {
namespace {

std::vector<std::string> camera_input(const std::string& address) {
  // ffmpeg's own timeout only ends it if we are killed.
  constexpr const char* kMicroseconds = "60000000";
  if (is_recording(address)) {
    std::vector<std::string> input = {"-re"};
    append(input, file_input(address));
    return input;
  }
  if (address.starts_with("/dev/")) return {"-f", "v4l2", "-i", address};
  std::vector<std::string> input = {"-rw_timeout", kMicroseconds};
  // UDP loses packets, and with them every frame up to the next key frame.
  if (address.starts_with("rtsp"))
    input = {"-timeout", kMicroseconds, "-rtsp_flags", "prefer_tcp", "-allowed_media_types", "video"};
  append(input, {"-analyzeduration", "200000", "-fpsprobesize", "0", "-i", address});
  return input;
}

std::vector<std::string> camera_command(const std::string& address) {
  // Each further decoding thread would hold one frame back.
  std::vector<std::string> command = {"ffmpeg",          "-nostdin", "-v",       "error",
                                      "-filter_threads", "1",        "-threads", "1"};
  append(command, camera_input(address));
  // The timestamps are made up, since a camera's may stand still or jump.
  append(command, {"-map", "0:V:0", "-vf", "format=yuv420p|yuvj420p,settb=1/25,setpts=N", "-enc_time_base",
                   "1/25", "-fps_mode", "passthrough", "-threads", "1", "-flush_packets", "1", "-f",
                   "yuv4mpegpipe", "pipe:1"});
  return command;
}

}  // namespace

bool is_recording(const std::string& address) {
  return address.find("://") == std::string::npos && !address.starts_with("/dev/");
}

CameraConnection::CameraConnection(std::string address, std::chrono::seconds patience,
                                   const std::stop_token& stop)
    : address_(std::move(address)),
      ffmpeg_(camera_command(address_), "ffmpeg", {.output = &pipe_.writer}),
      frames_(std::move(pipe_.reader), patience),
      on_stop_(stop, [this] { frames_.interrupt(); }),
      reader_(awaited_frames()) {}

InterruptibleReader& CameraConnection::awaited_frames() {
  pipe_.writer = {};
  if (!frames_.at_end()) return frames_;
  check_ending();
  fail(kResource, "it has no frames");
}

bool CameraConnection::read(Frame& frame) {
  ffmpeg_.trim_messages();
  if (reader_.read(frame)) {
    choose_matrix(frame.format, "");
    return true;
  }
  check_ending();
  if (!is_recording(address_)) fail(kResource, "the stream has ended");
  return false;
}

void CameraConnection::check_ending() {
  if (frames_.was_interrupted()) fail("the work was stopped");
  std::string failure = ffmpeg_.wait();
  if (failure.empty()) return;
  // ffmpeg quotes the address, any part of which may be a secret.
  if (const std::size_t quote = failure.find(address_); quote != std::string::npos)
    failure.replace(quote, address_.size(), "the camera");
  fail(kResource, "{}", hide_passwords_in(plain_message(failure), address_));
}

}  // namespace mien::video
