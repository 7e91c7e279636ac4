#include <map>

#include "api/video/tracker_impl.h"
#include "base/error.h"
#include "base/passwords.h"
#include "engine/pictures/picture_reader.h"
#include "media/draw/draw.h"
#include "mien/outputs.h"
#include "mien/video.h"
#include "track/mot_file.h"
#include "video/read_ahead.h"
#include "video/sink.h"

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
  AnnotatedOutputs(const PlaybackOptions& playback, const video::StreamInfo& info, const NoticeSink& notice) {
    if (!playback.mot.empty()) mot_.emplace(playback.mot);
    if (!playback.output.empty()) sinks_.push_back(video::open_sink(playback.output, info, notice));
    if (playback.window) sinks_.push_back(video::open_window(info));
    if (!sinks_.empty()) labeller_.emplace();
  }

  /// Returns false if the window was closed.
  bool show(Frame& frame, const TrackedFrame& tracked) {
    if (mot_) mot_->write(tracked);
    if (labeller_) labeller_->draw(frame, tracked.faces);
    return std::ranges::all_of(sinks_, [&](const auto& sink) { return sink->write(frame); });
  }

  void finish() {
    for (const auto& sink : sinks_) sink->finish();
    if (mot_) mot_->finish();
  }

 private:
  std::optional<track::MotFile> mot_;
  std::vector<std::unique_ptr<video::Sink>> sinks_;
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
  if (playback.start_frame < 0) fail("the start frame is {}; it cannot be negative", playback.start_frame);
  check_outputs(std::array{Output{playback.output}, Output{playback.mot, Output::Kind::kData}},
                engine::files_of(video, tracking.gallery), options);
  const std::string name = hide_password(video.name);
  engine::TrackerImpl tracker(tracking, options);
  const std::unique_ptr<video::Source> source = engine::open_video(video, /*for_display=*/false);
  const video::StreamInfo info = source->info();
  tracker.prepare(info);
  AnnotatedOutputs outputs(playback, info, options.notice);

  TrackingSummary summary;
  AppearanceLog appearances;
  using video::Dropping;
  video::ReadAhead frames(*source, playback.live ? Dropping::kAtOnce
                                   : info.live   ? Dropping::kWhenDue
                                                 : Dropping::kNever);
  std::int64_t next = 0;
  bool goes_on = true;
  std::string loss;
  const auto read = [&](Frame& frame) {
    try {
      return with_context(name, [&] { return frames.read(frame); });
    } catch (const Error& error) {
      if (!info.live || summary.frames == 0) throw;
      loss = error.what();
      return goes_on = false;
    }
  };
  for (Frame frame; goes_on && read(frame);) {
    summary.dropped += frame.index - std::exchange(next, frame.index + 1);
    TrackedFrame tracked = {frame.index, frame.time};
    if (frame.index >= playback.start_frame) {
      tracked.faces = tracker.step(frame);
      ++summary.frames;
      appearances.add(tracked);
      goes_on = !sink || sink(tracked);
    }
    goes_on = outputs.show(frame, tracked) && goes_on;
    if (playback.progress) playback.progress(next, info.frames);
  }
  if (goes_on && next == 0) fail("{}: it holds no frames", name);
  if (goes_on && summary.frames == 0)
    fail(kNotFound, "{}: there is no frame {}; the last is {}", name, playback.start_frame, next - 1);
  if (goes_on && !source->warning().empty() && options.notice)
    options.notice(fmt::format("{}: ffmpeg says: {}", name, source->warning()));
  outputs.finish();
  summary.detections = tracker.detections();
  summary.appearances = appearances.finish();
  if (!loss.empty()) throw StreamLost(loss, std::move(summary));
  return summary;
}

}  // namespace mien
