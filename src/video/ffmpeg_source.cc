// ffmpeg decodes, and turns the frames upright. It sends them as Y4M, which has no timestamps, and a line for
// each frame with its timestamp on another pipe.

#include "video/ffmpeg_source.h"

#include <sys/socket.h>

#include <atomic>
#include <cinttypes>
#include <cmath>
#include <sstream>
#include <thread>

#include "base/error.h"
#include "video/probe.h"
#include "video/y4m.h"

namespace mien::video {
namespace {

std::vector<std::string> decoding_command(const std::vector<std::string>& input) {
  // Of these, ffmpeg takes the one that loses least.
  const std::string formats =
      "format=yuv420p|yuvj420p|yuv422p|yuvj422p|yuv444p|yuvj444p|yuv420p10le|yuv422p10le|yuv444p10le";
  std::vector<std::string> command = {"ffmpeg", "-nostdin", "-v", "error"};
  append(command, input);
  const std::vector<std::string> every_frame = {"-map",        "0:V:0",          "-fps_mode",
                                                "passthrough", "-flush_packets", "1"};
  append(command, every_frame);
  append(command, {"-enc_time_base", "-1", "-vf", "crop=2:2:0:0", "-c:v", "wrapped_avframe", "-f", "framecrc",
                   "pipe:3"});
  append(command, every_frame);
  // Its own timestamps are only made up, so that no two are the same.
  append(command,
         {"-vf", formats + ",setpts=N/FRAME_RATE/TB", "-strict", "-1", "-f", "yuv4mpegpipe", "pipe:1"});
  return command;
}

/// ffmpeg's status is 0 after most kinds of damage, so its words must tell.
std::string find_damage(const std::string& messages) {
  std::istringstream lines(messages);
  for (std::string line; std::getline(lines, line);) {
    for (const char* sign :
         {"partial file", "ended prematurely", "runcat", "Invalid data found", "rror while decoding",
          "corrupt", "Input/output error", "Decoding error", "timed out"}) {
      if (line.find(sign) != std::string::npos) return plain_message(line);
    }
  }
  return {};
}

void choose_matrix(FrameFormat& format, const std::string& name) {
  const bool is_high_definition = name == "bt709" || (name.empty() && format.size.height > 576);
  if (is_high_definition) std::tie(format.red_share, format.blue_share) = std::pair(0.2126F, 0.0722F);
  if (name.starts_with("bt2020")) std::tie(format.red_share, format.blue_share) = std::pair(0.2627F, 0.0593F);
}

/// Copies from an inflow to a program, on a thread.
class Feeder {
 public:
  Feeder(std::unique_ptr<Inflow> inflow, Descriptor target)
      : inflow_(std::move(inflow)), target_(std::move(target)) {}
  ~Feeder() {
    inflow_->interrupt();
    shutdown(target_.number(), SHUT_RDWR);
    thread_.join();
  }
  Feeder(const Feeder&) = delete;
  Feeder& operator=(const Feeder&) = delete;

  bool failed() const { return failed_; }

 private:
  void feed() {
    try {
      std::vector<std::uint8_t> block(1 << 16);
      for (std::size_t count = 1; count > 0;) {
        count = inflow_->read_some(block);
        if (!target_.write_all(std::span(block).first(count))) break;
      }
    } catch (const Error&) {
      failed_ = true;
    }
    shutdown(target_.number(), SHUT_WR);
  }

  std::unique_ptr<Inflow> inflow_;
  Descriptor target_;
  std::atomic<bool> failed_ = false;
  std::thread thread_{[this] { feed(); }};
};

class FfmpegSource final : public Source {
 public:
  FfmpegSource(const std::vector<std::string>& input, const Probe& probed, std::unique_ptr<Inflow> to_feed)
      : seconds_(probed.seconds) {
    start(input, std::move(to_feed));
    if (frames_->at_end()) {
      check_ending();
      fail("it holds no frames");
    }
    reader_.emplace(*frames_);
    info_ = reader_->info();
    choose_matrix(info_.format, probed.is_rgb ? "rgb" : probed.matrix);
    info_.colour_tags = probed.colour_tags;
    info_.from_rgb = probed.is_rgb;
    info_.frames = std::llround(std::min(seconds_ * info_.rate.value(), 1e12));
    while (times_->starts_with("#")) {
      const std::string line = times_->read_line().value_or("");
      if (line.empty()) break;
      if (line.starts_with("#tb 0: "))
        info_.time_base = parse_ratio(line.substr(7), '/').value_or(info_.time_base);
    }
  }

  void set_sound(const std::string& file) { info_.sound = file; }
  void set_live() { info_.live = true; }

  bool read(Frame& frame) override {
    try {
      if (!reader_->read(frame)) return check_ending();
    } catch (const Error&) {
      if (frames_->at_end()) check_ending();  // Its reason is the better one.
      throw;
    }
    std::int64_t stamp = 0;
    std::int64_t duration = 0;
    if (std::sscanf(times_->read_line().value_or("").c_str(), "0, %*d, %" SCNd64 ", %" SCNd64, &stamp,
                    &duration) != 2)
      fail("ffmpeg gave no time for frame {}", frame.index);
    // Times must rise, or an output would lose frames.
    stamp_ = frame.index == 0 ? stamp : std::max(stamp, stamp_ + 1);
    frame.format = info_.format;
    frame.time = static_cast<double>(stamp_) * info_.time_base.value();
    if (frame.index == 0) first_time_ = frame.time;
    longest_gap_ = std::max({longest_gap_, frame.time - first_time_ - played_,
                             static_cast<double>(duration) * info_.time_base.value()});
    played_ = frame.time - first_time_;
    return true;
  }

  void interrupt() override {
    interrupted_ = true;
    frames_->interrupt();
    times_->interrupt();
  }

  std::string complaint() const override { return plain_message(ffmpeg_->messages()); }

 private:
  void start(const std::vector<std::string>& input, std::unique_ptr<Inflow> to_feed) {
    Pipe feed = Pipe::for_writing();
    Pipe frames = Pipe::for_reading();
    Pipe times = Pipe::for_reading();
    ffmpeg_.emplace(decoding_command(input), "ffmpeg",
                    Process::Streams{to_feed ? &feed.reader : nullptr, &frames.writer, &times.writer});
    frames_.emplace(std::move(frames.reader));
    times_.emplace(std::move(times.reader));
    if (to_feed) feeder_.emplace(std::move(to_feed), std::move(feed.writer));
  }

  /// Returns false, as `read` then does.
  bool check_ending() {
    if (interrupted_) return false;
    if (const std::string failure = ffmpeg_->wait(); !failure.empty())
      fail("it cannot be decoded ({})", plain_message(failure));
    if (feeder_ && feeder_->failed()) fail("it cannot be read to its end");
    if (info_.live) return false;  // Joining a stream midway always damages some frames.
    if (const std::string damage = find_damage(ffmpeg_->messages()); !damage.empty())
      fail("the video is cut off or damaged ({})", damage);
    if (played_ + 2 * longest_gap_ + 1 < 0.98 * seconds_)
      fail("the video is cut off: it ends after {:.1f} s of {:.1f}", played_, seconds_);
    return false;
  }

  double seconds_;
  std::optional<Process> ffmpeg_;
  std::optional<Inflow> frames_;
  std::optional<Inflow> times_;
  std::optional<Feeder> feeder_;
  std::optional<Y4mReader> reader_;
  std::atomic<bool> interrupted_ = false;
  std::int64_t stamp_ = 0;
  double first_time_ = 0;
  double played_ = 0;
  double longest_gap_ = 0;
};

}  // namespace

std::unique_ptr<Source> open_file(const std::string& file) {
  const Probe probed = probe(file);
  auto source = std::make_unique<FfmpegSource>(file_input(file), probed, nullptr);
  if (probed.has_sound) source->set_sound(file);
  return source;
}

std::unique_ptr<Source> open_live(const std::string& name) {
  constexpr const char* kMicrosecondsOfSilence = "30000000";
  std::vector<std::string> input = {"-f", "v4l2"};
  if (name.find("://") != std::string::npos)
    input = {name.starts_with("rtsp") ? "-timeout" : "-rw_timeout", kMicrosecondsOfSilence};
  // What ffmpeg reads in order to learn the format would be a lasting delay.
  append(input, {"-analyzeduration", "500000", "-i", name});
  auto source = std::make_unique<FfmpegSource>(input, Probe(), nullptr);
  source->set_live();
  return source;
}

std::unique_ptr<Source> open_pipe(std::unique_ptr<Inflow> inflow) {
  return std::make_unique<FfmpegSource>(
      std::vector<std::string>{"-protocol_whitelist", "pipe", "-i", "pipe:0"}, Probe(), std::move(inflow));
}

}  // namespace mien::video
