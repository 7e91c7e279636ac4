#include <map>

#include "api/video/late_labels.h"
#include "api/video/tracker_impl.h"
#include "base/error.h"
#include "base/passwords.h"
#include "engine/pictures/picture_reader.h"
#include "media/draw/draw.h"
#include "mien/outputs.h"
#include "mien/video.h"
#include "track/mot_file.h"
#include "video/write_behind.h"

namespace mien {
namespace {

/// Who appears when.
class AppearanceLog {
 public:
  void add(const TrackedFrame& frame) {
    constexpr double kLongestAbsence = 1;
    for (const TrackedFace& face : frame.faces) {
      const auto [latest, is_new] = latest_.try_emplace(face.track);
      if (is_new || frame.time - appearances_[latest->second].moment.end > kLongestAbsence) {
        latest->second = appearances_.size();
        appearances_.push_back({face.track, {}, {.first_frame = frame.index, .start = frame.time}});
      }
      Appearance& appearance = appearances_[latest->second];
      appearance.identity = face.identity;
      appearance.liveness = face.liveness;
      appearance.moment.last_frame = frame.index;
      appearance.moment.end = frame.time;
    }
  }

  /// Each has its track's last name, which had the most faces to go by.
  std::vector<Appearance> finish() {
    for (Appearance& appearance : appearances_)
      appearance.identity = appearances_[latest_[appearance.track]].identity;
    return std::move(appearances_);
  }

 private:
  std::vector<Appearance> appearances_;
  std::map<int, std::size_t> latest_;
};

/// The labelled video, in a file and in a window, and the tracks as text.
class AnnotatedOutputs {
 public:
  /// With `names_late`, the file is written only by `label_again`.
  AnnotatedOutputs(const PlaybackOptions& playback, const video::StreamInfo& info, const NoticeSink& notice,
                   bool names_late) {
    if (names_late) late_.emplace();
    if (!playback.mot.empty()) mot_.emplace(playback.mot);
    if (!playback.output.empty())
      file_.emplace(video::open_sink(playback.output, info, {playback.nvenc}, notice), /*editors=*/0);
    if (playback.window) window_ = video::open_window(info);
    if (file_ || window_) labeller_.emplace();
  }

  bool need_pixels() const { return labeller_ && !late_; }

  /// It may take the frame's memory. Returns false if the window was closed.
  bool show(Frame& frame, const TrackedFrame& tracked) {
    if (mot_) mot_->write(tracked);
    if (!late_) return draw(frame, tracked.faces);
    late_->add(tracked.faces);
    return true;
  }

  /// Reads so many frames of the video again, and gives each track its last name from its first frame.
  void label_again(const Video& video, std::int64_t frames, const std::function<void(std::int64_t)>& report) {
    if (!late_) return;
    const std::unique_ptr<video::Source> source = engine::open_video(video, /*for_display=*/false);
    video::ReadAhead reader(*source, video::Dropping::kNever);
    Frame frame;
    for (std::int64_t done = 0; done < frames; report(++done)) {
      if (!with_context(video.name, [&] { return reader.read(frame); }))
        fail("{}: it changed while it was read", video.name);
      draw(frame, late_->take());
    }
  }

  void finish() {
    if (file_) file_->finish();
    if (window_) window_->finish();
    if (mot_) mot_->finish();
  }

 private:
  bool draw(Frame& frame, std::span<const TrackedFace> faces) {
    if (labeller_) labeller_->draw(frame, faces);
    const bool is_open = !window_ || window_->write(frame);
    if (file_) file_->write(frame);
    return is_open;
  }

  std::optional<engine::LateLabels> late_;
  std::optional<track::MotFile> mot_;
  std::optional<video::WriteBehind> file_;
  std::unique_ptr<video::Sink> window_;
  std::optional<media::Labeller> labeller_;
};

}  // namespace

class Tracker::State : public engine::TrackerImpl {
 public:
  using TrackerImpl::TrackerImpl;
  Frame frame;
};

Tracker::Tracker(const TrackerOptions& tracking, const EngineOptions& options)
    : state_(std::make_shared<State>(tracking, options)) {}

std::vector<TrackedFace> Tracker::step(const Picture& frame, double time) {
  make_frame(with_context(frame.name(), [&] { return PictureReader::decode(frame); }), state_->frame);
  state_->frame.time = time;
  state_->prepare({state_->frame.format});
  return state_->step(state_->frame);
}

TrackingSummary track_video(const Video& video, const std::function<bool(const TrackedFrame&)>& sink,
                            const TrackerOptions& tracking, const PlaybackOptions& playback,
                            const EngineOptions& options) {
  engine::check_playback(playback);
  check_outputs(std::array{Output{playback.output}, Output{playback.mot, Output::Kind::kData}},
                engine::files_of(video, tracking.gallery), options);
  return engine::track_one_video(video, sink, {tracking, options}, playback);
}

void engine::check_playback(const PlaybackOptions& playback) {
  if (playback.start_frame < 0) fail("the start frame is {}; it cannot be negative", playback.start_frame);
  if (playback.nvenc && playback.output.empty()) fail("NVENC has nothing to encode without an output");
}

TrackingSummary engine::track_one_video(const Video& video,
                                        const std::function<bool(const TrackedFrame&)>& sink,
                                        const TrackingSetup& setup, const PlaybackOptions& playback) {
  const std::string name = hide_password(video.name);
  const NoticeSink& notice = setup.recognizer->options().notice;
  TrackerImpl tracker(setup);
  const std::unique_ptr<video::Source> source = open_video(video, /*for_display=*/false);
  const video::StreamInfo info = source->info();
  const VideoTracker& ready = tracker.prepare(info);
  std::error_code ignored;
  const bool names_late =
      setup.identifier && !playback.output.empty() && !playback.window && !playback.live &&
      (!video.frames.empty() || (video.name != "-" && std::filesystem::is_regular_file(video.name, ignored)));
  AnnotatedOutputs outputs(playback, info, notice, names_late);
  const int passes = names_late ? 2 : 1;

  TrackingSummary summary;
  AppearanceLog appearances;
  using video::Dropping;
  const Dropping dropping = playback.live ? Dropping::kAtOnce
                            : info.live   ? Dropping::kWhenDue
                                          : Dropping::kNever;
  const std::unique_ptr<FrameFeed> feed =
      open_feed(*source, ready, {name, dropping, playback.start_frame, outputs.need_pixels()});
  std::int64_t next = 0;
  bool goes_on = true;
  std::string loss;
  const auto read = [&]() -> track::PreparedFrame* {
    try {
      return goes_on ? feed->next() : nullptr;
    } catch (const Error& error) {
      if (!info.live || summary.frames == 0) throw;
      loss = error.what();
      goes_on = false;
      return nullptr;
    }
  };
  while (track::PreparedFrame* prepared = read()) {
    Frame& frame = prepared->frame;
    summary.dropped += frame.index - std::exchange(next, frame.index + 1);
    TrackedFrame tracked = {frame.index, frame.time};
    if (frame.index >= playback.start_frame) {
      tracked.faces = tracker.step(*prepared, *feed);
      ++summary.frames;
      appearances.add(tracked);
      goes_on = !sink || sink(tracked);
    }
    goes_on = outputs.show(frame, tracked) && goes_on;
    if (playback.progress) playback.progress(next, passes * info.frames);
  }
  if (goes_on && next == 0) fail("{}: it holds no frames", name);
  if (goes_on && summary.frames == 0)
    fail(kNotFound, "{}: there is no frame {}; the last is {}", name, playback.start_frame, next - 1);
  if (goes_on && !source->warning().empty() && notice)
    notice(fmt::format("{}: ffmpeg says: {}", name, source->warning()));
  outputs.label_again(video, next, [&](std::int64_t done) {
    if (playback.progress) playback.progress(next + done, 2 * next);
  });
  outputs.finish();
  summary.detections = tracker.detections();
  summary.appearances = appearances.finish();
  if (!loss.empty()) throw StreamLost(loss, std::move(summary));
  return summary;
}

}  // namespace mien
