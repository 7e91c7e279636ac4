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
#include "base/passwords.h"
#include "video/packet_reader.h"
#include "video/y4m.h"

namespace mien::video {
namespace {

constexpr std::chrono::seconds kLongestSilence{30};

std::string frame_filters(const Probe& probed) {
  std::string filters;
  // What is transparent becomes black, or the colours that it hides would show.
  if (probed.has_alpha) filters += "format=gbrap|gbrap10le|yuva444p|yuva444p10le,premultiply=inplace=1,";
  // Of these, ffmpeg takes the one that loses least.
  filters +=
      "format=yuv420p|yuvj420p|yuv411p|yuv422p|yuvj422p|yuv444p|yuvj444p|yuv420p10le|yuv422p10le|"
      "yuv444p10le,";
  // ffmpeg would stretch frames of another shape to that of the first. `pad` cannot give an odd size.
  if (const auto [width, height] = probed.size;
      width > 0 && height > 0 && width % 2 == 0 && height % 2 == 0) {
    filters +=
        fmt::format("scale={0}:{1}:force_original_aspect_ratio=decrease,pad={0}:{1}:-1:-1,", width, height);
  }
  // Its own timestamps are only made up, so that no two are the same.
  return filters + "setpts=N/FRAME_RATE/TB";
}

std::vector<std::string> decoding_command(const std::vector<std::string>& input, const Probe& probed,
                                          bool live, const std::string& selection) {
  // A stream cannot be probed, so its length is read from ffmpeg's log.
  std::vector<std::string> command = {"ffmpeg",       "-nostdin", "-nostats",
                                      "-hide_banner", "-v",       live ? "level+info" : "error"};
  append(command, input);
  const std::vector<std::string> every_frame = {"-map",        "0:V:0",          "-fps_mode",
                                                "passthrough", "-flush_packets", "1"};
  append(command, every_frame);
  append(command,
         {"-enc_time_base", fmt::format("{}/{}", probed.time_base.numerator, probed.time_base.denominator),
          "-vf", selection + "crop=1:1:0:0:exact=1", "-c:v", "wrapped_avframe", "-f", "framecrc", "pipe:3"});
  append(command, every_frame);
  append(command,
         {"-vf", selection + frame_filters(probed), "-strict", "-1", "-f", "yuv4mpegpipe", "pipe:1"});
  return command;
}

std::vector<std::string> decoder_input(std::vector<std::string> options, const std::string& file,
                                       const Probe& probed) {
  if (!probed.decoder.empty()) append(options, {"-c:v", probed.decoder});
  append(options, file_input(file));
  return options;
}

/// The first error in a log whose lines bear their level.
std::string first_error(const std::string& log) {
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    if (line.find("[error] ") != std::string::npos || line.find("[fatal] ") != std::string::npos)
      return plain_message(line);
  }
  return {};
}

/// 0 if the log gives none.
double duration_in(const std::string& log) {
  const std::size_t at = log.find("  Duration: ");
  unsigned hours = 0;
  unsigned minutes = 0;
  double seconds = 0;
  if (at == std::string::npos ||
      std::sscanf(&log[at], " Duration: %4u:%2u:%lf", &hours, &minutes, &seconds) != 3)
    return 0;
  return 3600. * hours + 60. * minutes + seconds;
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

/// Copies from an inflow to a program, on a thread.
class PipePump {
 public:
  PipePump(std::unique_ptr<InterruptibleReader> reader, UniqueFd target)
      : input_(std::move(reader)), target_(std::move(target)) {}
  ~PipePump() {
    input_->interrupt();
    shutdown(target_.number(), SHUT_RDWR);
    thread_.join();
  }
  PipePump(const PipePump&) = delete;
  PipePump& operator=(const PipePump&) = delete;

  bool failed() const { return failed_; }

 private:
  void feed() {
    try {
      std::vector<std::uint8_t> block(1 << 16);
      for (std::size_t count = 1; count > 0;) {
        count = input_->read_some(block);
        if (!target_.write_all(std::span(block).first(count))) break;
      }
    } catch (const Error&) {
      failed_ = true;
    }
    shutdown(target_.number(), SHUT_WR);
  }

  std::unique_ptr<InterruptibleReader> input_;
  UniqueFd target_;
  std::atomic<bool> failed_ = false;
  std::thread thread_{[this] { feed(); }};
};

class FfmpegSource final : public Source {
 public:
  /// `name` is the file or the address, and empty for a pipe, whose bytes come from `to_feed`.
  FfmpegSource(std::string name, const std::vector<std::string>& input, Probe probed, bool live,
               std::unique_ptr<InterruptibleReader> to_feed = nullptr, const Sampling& sampling = {})
      : name_(std::move(name)), probed_(std::move(probed)), live_(live) {
    start(input, std::move(to_feed), sampling.filter());
    if (frames_->at_end()) {
      check_ending();
      fail("it holds no frames");
    }
    reader_.emplace(*frames_);
    info_ = reader_->info();
    choose_matrix(info_.format, probed_.is_rgb ? "rgb" : probed_.matrix);
    info_.colour_tags = probed_.colour_tags;
    info_.from_rgb = probed_.is_rgb;
    info_.sound_file = name_;
    info_.sound_tracks = probed_.sound_tracks;
    info_.frames = std::llround(std::min(probed_.seconds * info_.rate.value(), 1e12));
    info_.live = live;
    info_.sampling = sampling;
    while (times_->starts_with("#")) {
      const std::string line = times_->read_line().value_or("");
      if (line.empty()) break;
      if (line.starts_with("#tb 0: "))
        info_.time_base = parse_ratio(line.substr(7), '/').value_or(info_.time_base);
    }
  }

  bool read(Frame& frame) override {
    if (frames_->at_end()) return check_ending();
    try {
      reader_->read(frame);
    } catch (const Error&) {
      if (frames_->has_ended()) check_ending();  // Its reason is the better one.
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

  std::string warning() const override {
    return live_ ? hide_passwords_in(first_error(ffmpeg_->messages()), name_)
                 : plain_message(ffmpeg_->messages());
  }

  double last_frame_hold() const override {
    const double rest = probed_.seconds - played_;
    return probed_.states_length && played_ > 0 && rest > 1 + 1 / info_.rate.value() ? rest / played_ : 0;
  }

  bool is_compressed() const override { return true; }

  std::shared_ptr<PacketReader> open_packets() const override {
    if (live_ || name_.empty()) fail("it is not a file");
    return std::make_shared<PacketReader>(name_, probed_, info_);
  }

 private:
  void start(const std::vector<std::string>& input, std::unique_ptr<InterruptibleReader> to_feed,
             const std::string& selection) {
    Pipe feed = Pipe::for_writing();
    Pipe frames = Pipe::for_reading();
    Pipe times = Pipe::for_reading();
    ffmpeg_.emplace(decoding_command(input, probed_, live_, selection), "ffmpeg",
                    Process::Streams{to_feed ? &feed.reader : nullptr, &frames.writer, &times.writer});
    const auto timeout = live_ ? std::optional(kLongestSilence) : std::nullopt;
    frames_.emplace(std::move(frames.reader), timeout);
    times_.emplace(std::move(times.reader), timeout);
    if (to_feed) pump_.emplace(std::move(to_feed), std::move(feed.writer));
  }

  /// Returns false, as `read` then does.
  bool check_ending() {
    if (interrupted_) return false;
    const std::string failure = ffmpeg_->wait();
    if (live_) return check_stream_ending(failure);
    if (!failure.empty()) fail("it cannot be decoded ({})", plain_message(failure));
    if (pump_ && pump_->failed()) fail("it cannot be read to its end");
    if (const std::string damage = find_damage(ffmpeg_->messages()); !damage.empty())
      fail("the video is cut off or damaged ({})", damage);
    // A last frame may be held for long, which only its packet tells.
    if (probed_.states_length && ends_before(probed_.seconds) && !has_every_packet(name_, probed_))
      fail("the video is cut off: it ends after {:.1f} s of {:.1f}", played_, probed_.seconds);
    return false;
  }

  /// A camera never ends by itself. A recording does: it states its length, or HTTP marks its end. Damaged
  /// frames are no fault, since joining a stream midway always gives some.
  bool check_stream_ending(const std::string& failure) const {
    const std::string log = ffmpeg_->messages();
    const std::string said = warning();
    if (!reader_) {
      if (failure.empty()) return false;
      fail(kResource, "it cannot be opened ({})",
           said.empty() ? hide_passwords_in(plain_message(failure), name_) : said);
    }
    const double stated = duration_in(log);
    const bool is_whole_download = name_.starts_with("http") &&
                                   log.find("Input #0, mpjpeg") == std::string::npos &&
                                   log.find("Input #0, hls") == std::string::npos;
    const bool was_broken_off =
        std::ranges::any_of(std::array{"prematurely", "Connection reset", "during demuxing"},
                            [&](const char* sign) { return log.find(sign) != std::string::npos; });
    if (!failure.empty() || was_broken_off || !(is_whole_download || (stated > 0 && !ends_before(stated))))
      fail("the stream was lost after {:.1f} s", played_);
    return false;
  }

  bool ends_before(double seconds) const { return falls_short(played_ + 2 * longest_gap_, seconds); }

  std::string name_;
  Probe probed_;
  bool live_;
  std::optional<Process> ffmpeg_;
  std::optional<InterruptibleReader> frames_;
  std::optional<InterruptibleReader> times_;
  std::optional<PipePump> pump_;
  std::optional<Y4mReader> reader_;
  std::atomic<bool> interrupted_ = false;
  std::int64_t stamp_ = 0;
  double first_time_ = 0;
  double played_ = 0;
  double longest_gap_ = 0;
};

/// ffmpeg decodes several samples ahead of its reader, which is most of a short video. So it is ended when
/// the source is set aside.
class SampleSource final : public Source {
 public:
  explicit SampleSource(std::function<std::unique_ptr<Source>()> open)
      : open_(std::move(open)), source_(open_()) {
    info_ = source_->info();
  }

  bool read(Frame& frame) override { return running().read(frame); }
  void set_aside() override {
    warning_ = warning();
    source_.reset();
  }
  std::string warning() const override { return source_ ? source_->warning() : warning_; }
  bool is_compressed() const override { return true; }
  std::shared_ptr<PacketReader> open_packets() const override { return running().open_packets(); }

 private:
  Source& running() const {
    if (!source_) source_ = open_();
    return *source_;
  }

  std::function<std::unique_ptr<Source>()> open_;
  mutable std::unique_ptr<Source> source_;
  std::string warning_;
};

}  // namespace

Probe probe_for_decoding(const std::string& file) {
  Probe probed = probe(file);
  // Frames can be fitted only into an even size, so a video that needs that grows by a pixel.
  if (auto& [width, height] = probed.size; (width % 2 != 0 || height % 2 != 0) && changes_size(file))
    probed.size = {round_up(width, 2), round_up(height, 2)};
  return probed;
}

std::unique_ptr<Source> open_file(const std::string& file) {
  const Probe probed = probe_for_decoding(file);
  return std::make_unique<FfmpegSource>(file, decoder_input({}, file, probed), probed, /*live=*/false);
}

std::unique_ptr<Source> open_file_at(const std::string& file, const Probe& probed, double seconds) {
  std::vector<std::string> options = {"-copyts"};
  if (seconds > 0) append(options, {"-ss", fmt::format("{:.6f}", seconds)});
  return std::make_unique<FfmpegSource>(file, decoder_input(std::move(options), file, probed), probed,
                                        /*live=*/false);
}

std::unique_ptr<Source> open_samples(const std::string& file, const Probe& probed, int per_second,
                                     int threads) {
  constexpr double kFramesToSpareForASample = 7;
  constexpr int kMostThreads =
      16;  // Left to itself, ffmpeg too takes one more than it has cores, up to this.
  const Sampling sampling = {per_second, probed.rate >= kFramesToSpareForASample * per_second};
  std::vector<std::string> options = {"-threads", std::to_string(std::min(threads + 1, kMostThreads))};
  if (sampling.references_only) append(options, {"-skip_frame", "noref"});
  const std::vector<std::string> input = decoder_input(std::move(options), file, probed);
  return std::make_unique<SampleSource>(
      [=] { return std::make_unique<FfmpegSource>(file, input, probed, /*live=*/false, nullptr, sampling); });
}

std::unique_ptr<Source> open_live(const std::string& name) {
  // ffmpeg's own timeout only ends it if we are killed. It would start again with every read that it makes.
  const std::string microseconds = std::to_string(std::chrono::microseconds(2 * kLongestSilence).count());
  std::vector<std::string> input = {"-f", "v4l2"};
  if (name.find("://") != std::string::npos)
    input = {name.starts_with("rtsp") ? "-timeout" : "-rw_timeout", microseconds};
  // What ffmpeg reads in order to learn the format would be a lasting delay.
  append(input, {"-analyzeduration", "500000", "-i", name});
  return std::make_unique<FfmpegSource>(name, input, Probe(), /*live=*/true);
}

std::unique_ptr<Source> open_pipe(std::unique_ptr<InterruptibleReader> reader) {
  const std::vector<std::string> input = {"-protocol_whitelist", "pipe", "-i", "pipe:0"};
  return std::make_unique<FfmpegSource>("", input, Probe(), /*live=*/false, std::move(reader));
}

}  // namespace mien::video
