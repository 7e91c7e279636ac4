// Tracking, watching and blurring.

#include <array>

#include "bindings.h"
#include "pictures.h"

namespace mien::python {
namespace {

using std::filesystem::path;

/// Python's threads may share one, and then take turns.
struct SharedTracker {
  Tracker tracker;
  std::unique_ptr<std::mutex> mutex = std::make_unique<std::mutex>();
};

/// A name, or a list of frames.
Video video_of(nb::handle video) {
  if (!nb::isinstance<nb::list>(video)) return {value_of<path>("video", video)};
  if (nb::len(video) == 0) throw nb::value_error("the video has no frames");
  return {"the frames", pictures_of(nb::borrow<nb::list>(video))};
}

TrackerOptions tracker_options(Keywords& keywords) {
  TrackerOptions tracking;
  keywords.take("detect_interval", tracking.detect_interval);
  keywords.take("particles", tracking.particles);
  keywords.take("plain", tracking.plain);
  keywords.take("seed", tracking.seed);
  keywords.take("start_box", tracking.start_box);
  keywords.take("gallery", tracking.gallery);
  keywords.take("threshold", tracking.threshold);
  keywords.take("false_accept", tracking.false_accept);
  keywords.take("only", tracking.only);
  return tracking;
}

SharedTracker make_tracker(const nb::dict& given) {
  Keywords keywords(given);
  const TrackerOptions tracking = tracker_options(keywords);
  const EngineOptions options = keywords.rest_for_engine();
  return without_gil([&] { return SharedTracker{Tracker(tracking, options)}; });
}

nb::object step(SharedTracker& shared, const HeldPicture& frame, nb::handle time) {
  const auto seconds = value_of<double>("time", time);
  return to_python(interruptibly([&] {
    const std::lock_guard lock(*shared.mutex);
    return shared.tracker.step(frame.picture, seconds);
  }));
}

PlaybackOptions playback_options(Keywords& keywords, Relay& relay) {
  PlaybackOptions playback{.progress = progress_to(relay, keywords.take("progress"))};
  keywords.take("start_frame", playback.start_frame);
  keywords.take("output", playback.output);
  keywords.take("window", playback.window);
  keywords.take("live", playback.live);
  keywords.take("mot", playback.mot);
  keywords.take("nvenc", playback.nvenc);
  return playback;
}

/// Calls `on_frame` with the `leading` arguments and the frame. Returns whether to go on.
template <typename... Leading>
bool report_frame(Relay& relay, nb::handle on_frame, const TrackedFrame& frame, const Leading&... leading) {
  bool goes_on = true;
  if (!on_frame.is_none())
    relay.call([&] {
      goes_on =
          on_frame(leading..., make("TrackedFrame", frame.index, frame.time, frame.faces)).ptr() != Py_False;
    });
  return goes_on;
}

nb::object summary_of(const TrackingSummary& summary) {
  return make("TrackingSummary", summary.frames, summary.detections, summary.dropped, summary.appearances);
}

nb::object track(nb::handle source, nb::handle on_frame, const nb::dict& given) {
  const Video video = video_of(source);
  Relay relay;
  Keywords keywords(given);
  const TrackerOptions tracking = tracker_options(keywords);
  const PlaybackOptions playback = playback_options(keywords, relay);
  const EngineOptions options = keywords.rest_for_engine();

  const auto sink = [&](const TrackedFrame& frame) { return report_frame(relay, on_frame, frame); };
  TrackingSummary summary;
  relay.run([&] { summary = track_video(video, sink, tracking, playback, options); });
  return summary_of(summary);
}

nb::list track_several(const nb::list& sources, nb::handle on_frame, const nb::dict& given) {
  std::vector<Video> videos;
  for (const nb::handle source : sources) videos.push_back(video_of(source));
  Relay relay;
  Keywords keywords(given);
  const TrackerOptions tracking = tracker_options(keywords);
  const PlaybackOptions playback = playback_options(keywords, relay);
  const EngineOptions options = keywords.rest_for_engine();

  const auto sink = [&](const TrackedVideo& video, const TrackedFrame& frame) {
    return report_frame(relay, on_frame, frame, video.index);
  };
  std::vector<TrackedVideo> results;
  relay.run([&] { results = track_videos(videos, sink, tracking, playback, options); });
  nb::list list;
  for (const TrackedVideo& video : results) {
    list.append(make("TrackedVideo", video.name, summary_of(video.summary), or_none(video.error),
                     video.error.empty() ? nb::none() : name_of(video.error_kind)));
  }
  return list;
}

nb::object event_of(const WatchEvent& event) {
  constexpr std::array kKinds = {"arrived", "named", "left", "connected", "lost"};
  const bool is_about_person = event.visit != 0;
  return make("WatchEvent", std::string(kKinds.at(static_cast<std::size_t>(event.kind))),
              std::chrono::duration<double>(event.time.time_since_epoch()).count(), event.camera,
              or_none(event.reason), or_none(event.visit), event.identity,
              is_about_person ? to_python(event.box) : nb::none(), or_none(event.snapshot.native()));
}

void watch_cameras(nb::handle gallery, const nb::dict& addresses, nb::handle on_event,
                   const nb::dict& given) {
  struct Enough {};
  const auto file = value_of<path>("gallery", gallery);
  std::vector<Camera> cameras;
  for (const auto [name, address] : addresses)
    cameras.push_back(
        {value_of<std::string>("a camera's name", name), value_of<std::string>("a camera", address)});
  Keywords keywords(given);
  WatchOptions watching;
  keywords.take("threshold", watching.threshold);
  keywords.take("false_accept", watching.false_accept);
  keywords.take("absence", watching.absence);
  keywords.take("snapshots", watching.snapshots);
  keywords.take("keep_days", watching.keep_days);
  const EngineOptions options = keywords.rest_for_engine();

  Relay relay;
  const auto sink = [&](const WatchEvent& event) {
    bool goes_on = true;
    relay.call([&] { goes_on = on_event(event_of(event)).ptr() != Py_False; });
    if (!goes_on) throw Enough();
  };
  try {
    relay.run([&] { watch(file, cameras, sink, watching, options); });
  } catch (const Enough&) {
    return;
  }
}

BlurOptions blur_options(Keywords& keywords) {
  BlurOptions blur;
  const auto style = value_of<std::optional<CoverStyle>>("style", keywords.take("style"));
  blur.style = style.value_or(blur.style);
  blur.style_is_stated = style.has_value();
  keywords.take("shape", blur.shape);
  keywords.take("soft_edge", blur.soft_edge);
  keywords.take("margin", blur.margin);
  std::vector<path> portraits;
  keywords.take("except_photos", portraits);
  for (const path& portrait : portraits) blur.except_photos.push_back(Picture::from_file(portrait));
  keywords.take("except_tracks", blur.except_tracks);
  keywords.take("save_plan", blur.save_plan);
  keywords.take("plan", blur.plan);
  keywords.take("check_interval", blur.check_interval);
  keywords.take("only", blur.only);
  keywords.take("except_", blur.except);
  keywords.take("gallery", blur.gallery);
  keywords.take("threshold", blur.threshold);
  return blur;
}

nb::object blur_in_video(nb::handle source, nb::handle output, const nb::dict& given) {
  const Video video = video_of(source);
  const auto file = value_of<path>("output", output);
  Relay relay;
  Keywords keywords(given);
  BlurOptions blur = blur_options(keywords);
  keywords.take("nvenc", blur.nvenc);
  blur.progress = progress_to(relay, keywords.take("progress"));
  const EngineOptions options = keywords.rest_for_engine();
  BlurSummary summary;
  relay.run([&] { summary = blur_video(video, file, blur, options); });
  return make("BlurSummary", summary.frames, summary.tracks, summary.doubts, summary.left_clear);
}

nb::list blur_in_pictures(const nb::list& held, nb::handle outputs, const nb::dict& given) {
  const std::vector<Picture> pictures = pictures_of(held);
  const auto files = value_of<std::vector<path>>("outputs", outputs);
  Keywords keywords(given);
  const BlurOptions blur = blur_options(keywords);
  const EngineOptions options = keywords.rest_for_engine();
  check_sources(held, files);
  return photos_of(pictures,
                   [&](const PhotoSink& sink) { blur_pictures(pictures, files, sink, blur, options); });
}

}  // namespace

void bind_video(nb::module_& module) {
  nb::class_<SharedTracker>(module, "Tracker").def_static("make", make_tracker).def("step", step);
  module.def("track_video", track, nb::arg(), nb::arg().none(), nb::arg());
  module.def("track_videos", track_several, nb::arg(), nb::arg().none(), nb::arg());
  module.def("watch", watch_cameras);
  module.def("blur_video", blur_in_video);
  module.def("blur_pictures", blur_in_pictures);
}

}  // namespace mien::python
