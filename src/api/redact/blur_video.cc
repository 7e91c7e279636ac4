#include <fcntl.h>
#include <unistd.h>

#include "api/video/cover_pass.h"
#include "api/video/frame_feed.h"
#include "api/video/redaction_policy.h"
#include "base/atomic_file.h"
#include "base/error.h"
#include "base/passwords.h"
#include "engine/runtime/detectors.h"
#include "mien/outputs.h"

namespace mien {
namespace {

/// The faintest face that keeps a track going, as a share of the minimum score.
constexpr float kFollowedShare = 0.5F;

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

/// The two passes over a video: the first finds and judges the faces, and the second covers them. The second
/// follows about a second behind, unless what comes later may change what is covered.
class VideoBlur {
 public:
  VideoBlur(const Video& video, const std::filesystem::path& output, const BlurOptions& blur,
            const EngineOptions& options)
      : video_(video),
        output_(output),
        blur_(blur),
        min_score_(engine::min_score_of(options)),
        recognizer_(engine::open_recognizer_to_cover(blur.gallery, options, kFollowedShare)),
        policy_(blur, *recognizer_),
        findings_{track::TrackLog(scratch_file_beside(output))},
        spool_(spool_if_piped(video, output)) {}

  BlurSummary run() {
    constexpr double kReachSeconds = 0.4;
    std::unique_ptr<video::Source> source = open();
    info_ = source->info();
    reach_ = static_cast<int>(std::clamp(kReachSeconds * info_.rate.value(), 6., 48.));
    sink_ = video::open_sink(output_, info_, {blur_.nvenc}, recognizer_->options().notice);
    const bool keeps_times = sink_->keeps_times();
    find_faces(*source);
    const double hold = keeps_times ? source->last_frame_hold() : 0;
    source.reset();
    // Someone who waits half hidden passes for a stranger, however long it takes them to step out.
    if (!blur_.only.empty())
      findings_.always_covered.merge(
          track::RedactionPlan(findings_.log, reach_, min_score_, findings_.always_covered)
              .tracks_that_change());

    // An encoder must know from its start that the last frame is held, and only ffmpeg's decoding of that
    // frame tells. So such a video may be covered a second time.
    if (!covering_ || hold > 0) begin_covering(hold);
    cover_the_rest();
    if (const double late = covering_->source().last_frame_hold(); keeps_times && hold == 0 && late > 0) {
      begin_covering(late);
      cover_the_rest();
    }
    if (const std::string warning = covering_->source().warning(); !warning.empty())
      recognizer_->notice(fmt::format("{}: ffmpeg says: {}", video_.name, warning));
    return covering_->finish();
  }

 private:
  std::unique_ptr<video::Source> open() const {
    if (spool_.number() < 0) return engine::open_video(video_, /*for_display=*/true);
    return with_context(video_.name, [&] { return video::open_source(path_of(spool_)); });
  }

  void find_faces(video::Source& source) {
    const float starting = engine::kCoveredShare * min_score_;
    const bool names = policy_.needs_names();
    // Only embedding needs refined landmarks. But without them, a thumbnail would get no enlarged scan.
    constexpr std::size_t kThumbnailPixels = 250'000;
    engine::VideoTracker tracker(*recognizer_, policy_.identifier().get(),
                                 {.detect_interval = 1, .threshold = policy_.naming().threshold},
                                 {.starting_score = starting,
                                  .sure_score = starting,
                                  .recheck_seconds = names ? 0. : 2.,
                                  .skip_refinement = info_.format.plane_start(1) > kThumbnailPixels,
                                  .names_each_face = names},
                                 info_);
    if (info_.frames > 0) tracker.warm_up(info_.format.size);  // A header alone must not claim memory.
    const std::unique_ptr<engine::FrameFeed> feed = engine::open_feed(source, tracker, {video_.name});
    while (track::PreparedFrame* prepared = feed->next()) {
      const track::MultiFaceTracker::Step step = tracker.step(*prepared, feed->busy_threads());
      track::FrameBoxes seen = {step.cut};
      for (const track::Observation& observation : step.observations)
        seen.faces.push_back(judge(observation, prepared->frame.format.size));
      findings_.log.append(seen);
      ++findings_.frames;
      report_progress(info_.frames);
      if (!blur_.only.empty() || findings_.frames <= track::RedactionPlan::lookahead(reach_)) continue;
      if (!covering_) begin_covering(0);
      covering_->cover_next();
      report_progress(info_.frames);
    }
    if (findings_.frames == 0) fail("{}: it holds no frames", video_.name);
  }

  void begin_covering(double hold) {
    covering_.reset();
    if (!sink_) sink_ = video::open_sink(output_, info_, {blur_.nvenc}, nullptr);
    if (hold > 0) sink_->hold_last_frame(hold);
    covering_.emplace(open(), std::move(sink_), findings_,
                      engine::CoverPass::Options{video_.name, blur_, reach_, min_score_,
                                                 recognizer_->models().runtime().threads()});
  }

  void cover_the_rest() {
    while (covering_->cover_next()) report_progress(findings_.frames);
  }

  void report_progress(std::int64_t frames) {
    done_ = std::max(done_, findings_.frames + (covering_ ? covering_->frames() : 0));
    if (blur_.progress) blur_.progress(done_, 2 * frames);
  }

  track::TrackBox judge(const track::Observation& observation, Size frame) {
    const track::Track& track = *observation.track;
    track::TrackBox seen = {track.id, track.estimate.box, observation.score, observation.ambiguous ? 1 : 0};
    if (policy_.covers_track_like(track.nearest)) findings_.always_covered.insert(track.id);
    if (observation.face == nullptr) return seen;
    constexpr float kCloseMatch = 0.5F;
    const bool is_vouched_for =
        judged_clear_.contains(track.id) &&
        track.face_template.similarity(*observation.face, policy_.matching()) >= kCloseMatch;
    seen.judgement = policy_.judge(*observation.face, frame, is_vouched_for);
    if (seen.judgement.decision == track::Decision::kClear) judged_clear_.insert(track.id);
    if (const std::optional<Match>& identity = observation.face->identity) {
      seen.person = identity->person;
      seen.similarity = identity->similarity;
      findings_.people.try_emplace(identity->person, *identity);
    }
    return seen;
  }

  const Video& video_;
  const std::filesystem::path& output_;
  const BlurOptions& blur_;
  float min_score_;
  std::unique_ptr<engine::Recognizer> recognizer_;
  engine::RedactionPolicy policy_;
  engine::Findings findings_;
  UniqueFd spool_;
  video::StreamInfo info_;
  int reach_ = 0;
  std::set<int> judged_clear_;         // In any frame so far.
  std::unique_ptr<video::Sink> sink_;  // Until the second pass takes it.
  std::optional<engine::CoverPass> covering_;
  std::int64_t done_ = 0;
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
  return VideoBlur(video, output, blur, options).run();
}

}  // namespace mien
