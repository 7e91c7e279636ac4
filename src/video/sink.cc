#include "video/sink.h"

#include <optional>

#include "base/atomic_file.h"
#include "base/error.h"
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

  bool keeps_times() const override { return false; }
  bool write(const Frame& frame) override {
    file_.write(bytes_of(kY4mFrameLine));
    file_.write(frame.bytes);
    return true;
  }
  void finish() override { file_.finish(); }

 private:
  AtomicFile file_;
};

/// A program that takes frames on its standard input.
class ChildProcessSink {
 public:
  ChildProcessSink(const Command& command, const StreamInfo& info, double start)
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

class FfmpegSink final : public Sink {
 public:
  FfmpegSink(const std::filesystem::path& path, StreamInfo info, const EncoderOptions& encoder,
             const NoticeSink& notice)
      : path_(path),
        extension_(lower_case(path.extension())),
        info_(std::move(info)),
        encoder_(encoder),
        file_(path,
              container_of(extension_) ? AtomicFile::Naming::kAnonymous : AtomicFile::Naming::kKeepExtension),
        sound_(info_.sound_tracks.size(), SoundHandling::kCopy) {
    // Trials find a missing ffmpeg, a wrong extension and sound that the container cannot hold, before the
    // work.
    const auto is_copied = [&](const SoundTrack& track) { return may_copy(track, extension_); };
    if (std::ranges::all_of(info_.sound_tracks, is_copied) && trial().empty()) return;
    std::ranges::fill(sound_, SoundHandling::kDrop);
    const std::string failure = trial();
    if (encoder_.nvenc && !failure.empty())
      fail(kResource,
           "{}: NVENC cannot be used ({}). It needs a GPU that has an encoder, and an ffmpeg built for it",
           path_.string(), failure);
    check(failure);
    for (std::size_t track = 0; track < sound_.size(); ++track) {
      const std::string outcome = fit_sound(track);
      if (outcome.empty() || !notice) continue;
      notice(fmt::format("{}: sound track {} ({}) is {}", path.string(), track + 1,
                         info_.sound_tracks[track].codec, outcome));
    }
  }

  void hold_last_frame(double hold) override { hold_ = hold_options(hold); }

  bool write(const Frame& frame) override {
    if (!ffmpeg_) ffmpeg_.emplace(command(frame.time, hold_), info_, frame.time);
    if (ffmpeg_->write(frame)) return true;
    check(ffmpeg_->finish());
    fail(kResource, "{}: the video cannot be written (ffmpeg stopped early)", path_.string());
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
    if (!failure.empty()) fail(kResource, "{}: the video cannot be written ({})", path_.string(), failure);
  }

  /// Writes a blank frame and half a second of sound. Returns why that failed, or nothing.
  std::string trial() const {
    return with_context(path_.string(), [&] {
      ChildProcessSink ffmpeg(command(0, {"-t", "0.5"}), info_, 0);
      ffmpeg.write({info_.format, std::vector<std::uint8_t>(info_.format.bytes())});
      return ffmpeg.finish();
    });
  }

  /// Chooses the least change that lets a track be written, and describes it.
  std::string fit_sound(std::size_t track) {
    for (const auto& [handling, outcome] : {std::pair{SoundHandling::kCopy, ""},
                                            {SoundHandling::kEncode, "encoded anew"},
                                            {SoundHandling::kUsualLayout, "encoded anew"},
                                            {SoundHandling::kStereo, "encoded anew, in stereo"}}) {
      if (handling == SoundHandling::kCopy && !may_copy(info_.sound_tracks[track], extension_)) continue;
      sound_[track] = handling;
      if (trial().empty()) return outcome;
    }
    sound_[track] = SoundHandling::kDrop;
    return fmt::format("left out, since ffmpeg can neither copy it into {} nor convert it", extension_);
  }

  Command command(double start, const Command& extra) const {
    Command command = encoding_command(info_, extension_, encoder_, sound_, start);
    append(command, extra);
    command.push_back("file:" + file_.temporary().string());
    return command;
  }

  std::filesystem::path path_;
  std::string extension_;
  StreamInfo info_;
  EncoderOptions encoder_;
  AtomicFile file_;
  std::vector<SoundHandling> sound_;
  Command hold_;
  std::optional<ChildProcessSink> ffmpeg_;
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
  ChildProcessSink ffplay_;
};

}  // namespace

std::unique_ptr<Sink> open_sink(const std::filesystem::path& path, const StreamInfo& info,
                                const EncoderOptions& encoder, const NoticeSink& notice) {
  const std::string extension = lower_case(path.extension());
  if (encoder.nvenc && !takes_h264(extension))
    fail("{}: NVENC cannot write this format; try .mp4, .mov or .mkv", path.string());
  if (extension == ".y4m") return std::make_unique<Y4mSink>(path, info);
  constexpr std::array kNotOneVideo = {".jpg",  ".jpeg", ".png", ".bmp", ".tif", ".tiff",
                                       ".m3u8", ".mpd",  ".mp3", ".wav", ".m4a"};
  if (std::ranges::count(kNotOneVideo, extension) > 0)
    fail("{}: a video cannot be written as {}; try .mp4", path.string(), extension);
  return std::make_unique<FfmpegSink>(path, info, encoder, notice);
}

std::unique_ptr<Sink> open_window(const StreamInfo& info) { return std::make_unique<Window>(info); }

}  // namespace mien::video
