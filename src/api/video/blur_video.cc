#include <fcntl.h>
#include <unistd.h>

#include <map>

#include "api/video/redaction_policy.h"
#include "base/atomic_file.h"
#include "base/error.h"
#include "base/passwords.h"
#include "media/draw/cover.h"
#include "mien/outputs.h"
#include "video/read_ahead.h"
#include "video/sink.h"

namespace mien {
namespace {

/// The faintest face that keeps a track going, as a share of the minimum score.
constexpr float kFollowedShare = 0.5F;

/// Joins the entries of neighbouring frames that have the same key. An Entry has a `moment`.
template <typename Key, typename Entry>
class MomentList {
 public:
  /// Returns the entry that now ends at this frame, which is `entry` unless one was extended.
  Entry& add(const Key& key, Entry entry, const Frame& frame) {
    constexpr double kLongestGap = 0.5;
    const auto [latest, is_new] = latest_.try_emplace(key);
    if (is_new || frame.time - entries_[latest->second].moment.end > kLongestGap) {
      latest->second = entries_.size();
      entries_.emplace_back(std::move(entry)).moment = {.first_frame = frame.index, .start = frame.time};
    }
    Entry& extended = entries_[latest->second];
    extended.moment.last_frame = frame.index;
    extended.moment.end = frame.time;
    return extended;
  }

  std::vector<Entry> finish() { return std::move(entries_); }

 private:
  std::vector<Entry> entries_;
  std::map<Key, std::size_t> latest_;
};

/// A copy of a video that can be read only once; nothing for any other.
UniqueFd spool_if_piped(const Video& video, const std::filesystem::path& output) {
  std::error_code ignored;
  if (!video.frames.empty() || !(video.name == "-" || std::filesystem::is_fifo(video.name, ignored)))
    return {};
  UniqueFd copy = scratch_file_beside(output);
  const UniqueFd input = with_context(video.name, [&] {
    return UniqueFd(video.name == "-" ? dup(STDIN_FILENO) : open(video.name.c_str(), O_RDONLY | O_CLOEXEC));
  });
  std::vector<std::uint8_t> block(1 << 20);
  for (std::size_t count = 1; count > 0;) {
    count = with_context(video.name, [&] { return input.read_some(block); });
    writing(output, [&] { copy.write_all(std::span(block).first(count)); });
  }
  return copy;
}

/// The two passes over a video: the first finds and judges the faces, and the second covers them.
class VideoBlur {
 public:
  VideoBlur(const Video& video, const std::filesystem::path& output, const BlurOptions& blur,
            const EngineOptions& options)
      : video_(video),
        blur_(blur),
        min_score_(options.min_score),
        recognizer_(engine::open_recognizer(blur.gallery, options, kFollowedShare)),
        policy_(blur, *recognizer_),
        log_(scratch_file_beside(output)),
        spool_(spool_if_piped(video, output)) {}

  std::unique_ptr<video::Source> open() const {
    if (spool_.number() < 0) return engine::open_video(video_, /*for_display=*/true);
    return with_context(video_.name, [&] { return video::open_source(path_of(spool_)); });
  }

  void find_faces(video::Source& source) {
    const float starting = engine::kCoveredShare * min_score_;
    const bool names = policy_.needs_names();
    const std::unique_ptr<track::MultiFaceTracker> tracker =
        make_tracker(*recognizer_, policy_.identifier().get(),
                     {.detect_interval = 1, .threshold = policy_.naming().threshold},
                     {.starting_score = starting,
                      .sure_score = starting,
                      .recheck_seconds = names ? 0. : 2.,
                      .names_each_face = names},
                     source.info());
    Frame spare;
    for_each_frame(source, [&](const Frame& frame) {
      track::MultiFaceTracker::Step step;
      recognizer_->models().runtime().execute([&] { step = tracker->step(to_8bit(frame, spare)); });
      track::FrameBoxes seen = {step.cut};
      for (const track::Observation& observation : step.observations)
        seen.faces.push_back(judge(observation, frame.format.size));
      log_.append(seen);
      ++frames_;
      if (blur_.progress) blur_.progress(frames_, 2 * source.info().frames);
    });
    if (frames_ == 0) fail("{}: it holds no frames", video_.name);
    if (!source.warning().empty())
      recognizer_->notice(fmt::format("{}: ffmpeg says: {}", video_.name, source.warning()));
  }

  BlurSummary cover_faces(video::Source& source, video::Sink& sink) {
    constexpr double kReachSeconds = 0.4;
    const int reach = static_cast<int>(std::clamp(kReachSeconds * source.info().rate.value(), 6., 48.));
    // Someone who waits half hidden passes for a stranger, however long it takes them to step out.
    if (!blur_.only.empty())
      always_covered_.merge(
          track::RedactionPlan(log_, reach, min_score_, always_covered_).tracks_that_change());
    track::RedactionPlan plan(log_, reach, min_score_, always_covered_);
    MomentList<std::pair<int, Doubt::Kind>, Doubt> doubts;
    std::set<int> covered;
    for_each_frame(source, [&](Frame& frame) {
      const std::optional<track::FramePlan> planned = plan.next();
      if (!planned) fail("{}: it changed while it was read", video_.name);
      for (const track::Cover& cover : planned->covers) {
        media::cover(frame, cover.box, blur_.style);
        covered.insert(cover.track);
        if (cover.doubt) doubts.add({cover.track, *cover.doubt}, {*cover.doubt, cover.track}, frame);
      }
      for (const track::TrackBox& seen : planned->left_clear) note_clear(seen, frame);
      sink.write(frame);
      if (blur_.progress) blur_.progress(frames_ + frame.index + 1, 2 * frames_);
    });
    if (plan.next()) fail("{}: it changed while it was read", video_.name);
    sink.finish();
    return {frames_, static_cast<int>(covered.size()), doubts.finish(), left_clear_.finish()};
  }

 private:
  track::TrackBox judge(const track::Observation& observation, Size frame) {
    const track::Track& track = *observation.track;
    track::TrackBox seen = {track.id, track.estimate.box, observation.score, observation.ambiguous ? 1 : 0};
    if (policy_.covers_track_like(track.nearest)) always_covered_.insert(track.id);
    if (observation.face == nullptr) return seen;
    constexpr float kCloseMatch = 0.5F;
    const bool is_vouched_for =
        judged_clear_.contains(track.id) &&
        track.face_template.similarity(*observation.face, policy_.metric()) >= kCloseMatch;
    seen.judgement = policy_.judge(*observation.face, frame, is_vouched_for);
    if (seen.judgement.decision == track::Decision::kClear) judged_clear_.insert(track.id);
    if (const std::optional<Match>& identity = observation.face->identity) {
      seen.person = identity->person;
      seen.similarity = identity->similarity;
      people_.try_emplace(identity->person, *identity);
    }
    return seen;
  }

  void note_clear(const track::TrackBox& seen, const Frame& frame) {
    // With `except` the person is why the face is clear, so another person makes another entry.
    Appearance& entry =
        left_clear_.add({seen.track, blur_.only.empty() ? seen.person : 0}, {seen.track}, frame);
    if (seen.person == 0 || (entry.identity && entry.identity->similarity <= seen.similarity)) return;
    entry.identity = people_.at(seen.person);
    entry.identity->similarity = seen.similarity;
  }

  void for_each_frame(video::Source& source, const std::function<void(Frame&)>& use) const {
    video::ReadAhead frames(source, video::Dropping::kNever);
    for (Frame frame; with_context(video_.name, [&] { return frames.read(frame); });) use(frame);
  }

  const Video& video_;
  const BlurOptions& blur_;
  float min_score_;
  std::unique_ptr<engine::Recognizer> recognizer_;
  engine::RedactionPolicy policy_;
  track::TrackLog log_;
  UniqueFd spool_;
  std::set<int> always_covered_;
  std::set<int> judged_clear_;            // In any frame so far.
  std::map<std::int64_t, Match> people_;  // Those who were named in any frame.
  MomentList<std::pair<int, std::int64_t>, Appearance> left_clear_;
  std::int64_t frames_ = 0;
};

}  // namespace

BlurSummary blur_video(const Video& video, const std::filesystem::path& output, const BlurOptions& blur,
                       const EngineOptions& options) {
  if (video.frames.empty() && video::is_live(video.name))
    fail(
        "{}: a camera or stream cannot be blurred, since a face is also covered before it is found. Record "
        "it first",
        hide_password(video.name));
  check_outputs(std::array{Output{output}}, engine::files_of(video, blur.gallery), options);
  VideoBlur passes(video, output, blur, options);
  std::unique_ptr<video::Source> source = passes.open();
  const std::unique_ptr<video::Sink> sink = video::open_sink(output, source->info(), options.notice);
  passes.find_faces(*source);
  if (source->last_frame_hold() > 0) sink->hold_last_frame(source->last_frame_hold());
  source = passes.open();
  return passes.cover_faces(*source, *sink);
}

}  // namespace mien
