#include "video/sink.h"

#include <optional>

#include "base/error.h"
#include "base/partial_file.h"
#include "base/text.h"
#include "video/matroska.h"
#include "video/probe.h"
#include "video/y4m.h"

namespace mien::video {
namespace {

using Command = std::vector<std::string>;

class Y4mSink final : public Sink {
 public:
  Y4mSink(const std::filesystem::path& path, const StreamInfo& info) : file_(path) {
    file_.write(bytes_of(y4m_header(info)));
  }

  bool write(const Frame& frame) override {
    file_.write(bytes_of(kY4mFrameLine));
    file_.write(frame.bytes);
    return true;
  }
  void finish() override { file_.finish(); }

 private:
  PartialFile file_;
};

/// A program that takes frames on its standard input.
class Consumer {
 public:
  Consumer(const Command& command, const StreamInfo& info, double start)
      : process_(command, "ffmpeg", {.input = &pipe_.reader}), start_(start) {
    pipe_.reader = {};
    pipe_.writer.write_all(bytes_of(matroska_header(info)));
  }

  bool write(const Frame& frame) const {
    return pipe_.writer.write_all(bytes_of(matroska_frame_header(frame.time - start_, frame.bytes.size()))) &&
           pipe_.writer.write_all(frame.bytes);
  }

  /// Why it failed, or nothing.
  std::string finish() {
    pipe_.writer = {};
    return plain_message(process_.wait());
  }
  std::string messages() const { return process_.messages(); }

 private:
  Pipe pipe_ = Pipe::for_writing();
  Process process_;
  double start_;
};

/// High in quality and quick, in a pixel format that players take.
Command encoder_for(const std::string& extension, const StreamInfo& info) {
  const FrameFormat& format = info.format;
  const bool is_even = format.size.width % 2 == 0 && format.size.height % 2 == 0;
  if (extension == ".webm")
    return {"-c:v", "libvpx-vp9", "-crf", "24", "-b:v", "0", "-cpu-used", "5", "-row-mt", "1"};
  constexpr std::array kForH264 = {".mp4", ".m4v", ".mov", ".mkv", ".ts", ".mts", ".m2ts", ".flv", ".3gp"};
  if (std::ranges::count(kForH264, extension) == 0) return {"-q:v", "2"};
  Command encoder = {"-c:v", "libx264", "-crf", "18", "-preset", "veryfast"};
  if (!is_even) append(encoder, {"-pix_fmt", format.depth > 8 ? "yuv444p10le" : "yuv444p"});
  if (is_even && info.from_rgb) append(encoder, {"-pix_fmt", "yuv420p"});
  return encoder;
}

class FfmpegSink final : public Sink {
 public:
  FfmpegSink(const std::filesystem::path& path, StreamInfo info)
      : path_(path), info_(std::move(info)), file_(path) {
    // A trial with a blank frame finds a missing ffmpeg or a wrong extension before the work.
    const Frame blank = {info_.format, std::vector<std::uint8_t>(info_.format.bytes())};
    const auto trial = [&] {
      Consumer ffmpeg(command(0, {"-t", "0.5"}), info_, 0);
      ffmpeg.write(blank);
      return ffmpeg.finish();
    };
    std::string failure = about(path_.string(), trial);
    if (!failure.empty() && !info_.sound.empty()) {
      copies_sound_ = false;
      failure = trial();
    }
    check(failure);
  }

  bool write(const Frame& frame) override {
    if (!ffmpeg_) ffmpeg_.emplace(command(frame.time, {}), info_, frame.time);
    if (ffmpeg_->write(frame)) return true;
    check(ffmpeg_->finish());
    fail("{}: the video cannot be written (ffmpeg stopped early)", path_.string());
  }

  void finish() override {
    if (!ffmpeg_) fail("{}: there are no frames to write", path_.string());
    check(ffmpeg_->finish());
    // Some versions end with a status of 0 when only the last bytes cannot be written.
    if (const std::string said = ffmpeg_->messages();
        said.find("Error writing") != std::string::npos || said.find("Error closing") != std::string::npos)
      check(plain_message(said));
    file_.finish();
  }

 private:
  void check(const std::string& failure) const {
    if (failure.find("suitable output format") != std::string::npos ||
        failure.find("choose an output format") != std::string::npos)
      fail("{}: no video format has this extension; try .mp4", path_.string());
    if (!failure.empty()) fail("{}: the video cannot be written ({})", path_.string(), failure);
  }

  /// Only the frames and the sound pass: thumbnails, tags, subtitles and data streams may show or name
  /// people.
  Command command(double start, const Command& extra) const {
    const std::string extension = lower_case(path_.extension());
    Command command = {"ffmpeg", "-nostdin", "-v", "error", "-y", "-itsoffset", fmt::format("{:.6f}", start)};
    append(command, {"-probesize", "32", "-f", "matroska", "-i", "pipe:0"});
    if (!info_.sound.empty()) append(command, file_input(info_.sound));
    append(command,
           {"-map", "0:v", "-map_metadata", "-1", "-map_chapters", "-1", "-fps_mode", "passthrough"});
    if (!info_.sound.empty()) append(command, {"-map", "1:a"});
    if (!info_.sound.empty() && copies_sound_) append(command, {"-c:a", "copy"});
    const Command encoder = encoder_for(extension, info_);
    append(command, encoder);
    // Older formats want a steady rate.
    if (encoder[0] == "-c:v")
      append(command, {"-enc_time_base:v",
                       fmt::format("{}/{}", info_.time_base.numerator, info_.time_base.denominator)});
    append(command,
           {"-vf", fmt::format("setsar={}/{}:max=65535", info_.aspect.numerator, info_.aspect.denominator)});
    append(command, info_.from_rgb ? Command{"-colorspace", "smpte170m"} : info_.colour_tags);
    append(command, extra);
    command.push_back("file:" + file_.temporary().string());
    return command;
  }

  std::filesystem::path path_;
  StreamInfo info_;
  PartialFile file_;
  bool copies_sound_ = true;  // Unless the container cannot hold it as it is.
  std::optional<Consumer> ffmpeg_;
};

class Window final : public Sink {
 public:
  explicit Window(const StreamInfo& info)
      : ffplay_({"ffplay", "-v", "error", "-autoexit", "-window_title", "mien", "-fflags", "nobuffer",
                 "-probesize", "32", "-f", "matroska", "pipe:0"},
                info, 0) {}

  bool write(const Frame& frame) override {
    if (ffplay_.write(frame)) return true;
    finish();
    return false;
  }

  void finish() override {
    if (const std::string failure = ffplay_.finish(); !failure.empty())
      fail("the window cannot be shown ({})", failure);
  }

 private:
  Consumer ffplay_;
};

}  // namespace

std::unique_ptr<Sink> open_sink(const std::filesystem::path& path, const StreamInfo& info) {
  const std::string extension = lower_case(path.extension());
  if (extension == ".y4m") return std::make_unique<Y4mSink>(path, info);
  constexpr std::array kNotOneVideo = {".jpg",  ".jpeg", ".png", ".bmp", ".tif", ".tiff",
                                       ".m3u8", ".mpd",  ".mp3", ".wav", ".m4a"};
  if (std::ranges::count(kNotOneVideo, extension) > 0)
    fail("{}: a video cannot be written as {}; try .mp4", path.string(), extension);
  return std::make_unique<FfmpegSink>(path, info);
}

std::unique_ptr<Sink> open_window(const StreamInfo& info) { return std::make_unique<Window>(info); }

}  // namespace mien::video
