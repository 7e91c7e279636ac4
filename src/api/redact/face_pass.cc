#include "api/redact/face_pass.h"

#include "api/video/frame_feed.h"
#include "base/atomic_file.h"
#include "engine/runtime/detectors.h"
#include "engine/runtime/model_files.h"

namespace mien::engine {
namespace {

/// The faintest face that keeps a track going, as a share of the minimum score.
constexpr float kKeptShare = 0.5F;
constexpr double kReachSeconds = 0.4;

}  // namespace

FacePass::FacePass(const BlurOptions& blur, const EngineOptions& options, const std::filesystem::path& output)
    : blur_(blur),
      min_score_(min_score_of(options)),
      recognizer_(open_recognizer_to_cover(blur.gallery, options, kKeptShare)),
      policy_(blur, *recognizer_, min_score_),
      findings_{redact::TrackLog(scratch_file_beside(output))} {}

embed::Matching FacePass::matching() const {
  return findings_.likenesses.empty() ? embed::Matching() : recognizer_->matching();
}

void FacePass::run(const VideoInput& input, const std::function<void()>& after_frame) {
  const std::unique_ptr<video::Source> source = input.open();
  const video::StreamInfo info = source->info();
  findings_.planning = {info.format.size,
                        static_cast<int>(std::clamp(kReachSeconds * info.rate.value(), 6., 48.)), min_score_};
  findings_.expected_frames = info.frames;
  const float starting = kCoveredShare * min_score_;
  const bool names = policy_.needs_names();
  // Only embedding needs refined landmarks. But without them, a thumbnail would get no enlarged scan.
  constexpr std::size_t kThumbnailPixels = 250'000;
  VideoTracker tracker(*recognizer_, policy_.identifier().get(),
                       {.detect_interval = 1, .threshold = policy_.naming().threshold},
                       {.starting_score = starting,
                        .sure_score = starting,
                        .recheck_seconds = names ? 0. : 2.,
                        .skip_refinement = info.format.plane_start(1) > kThumbnailPixels,
                        .names_each_face = names,
                        .measures_camera = true},
                       info);
  if (info.frames > 0) tracker.warm_up(info.format.size);  // A header alone must not claim memory.
  const std::unique_ptr<FrameFeed> feed = open_feed(*source, tracker, {input.name()});
  while (track::PreparedFrame* prepared = feed->next()) {
    const track::MultiFaceTracker::Step step = tracker.step(*prepared, feed->busy_threads());
    redact::FrameBoxes seen = {step.cut, {}, step.camera, prepared->frame.time};
    for (const track::Observation& observation : step.observations) seen.faces.push_back(judge(observation));
    confirm(tracker, step, seen.faces);
    findings_.log.append(seen);
    ++findings_.frames;
    after_frame();
  }
  if (findings_.frames == 0) fail("{}: it holds no frames", input.name());
  // Someone who waits half hidden passes for a stranger, however long it takes them to step out.
  if (decides_late())
    findings_.always_covered.merge(
        redact::CoverPlanner(findings_.log, findings_.planning, findings_.always_covered)
            .tracks_that_change());
}

redact::TrackBox FacePass::judge(const track::Observation& observation) {
  const track::Track& track = *observation.track;
  redact::TrackBox seen = {track.id, track.estimate.box, observation.score, observation.ambiguous ? 1 : 0};
  if (policy_.covers_track_like(track.nearest)) findings_.always_covered.insert(track.id);
  if (observation.face == nullptr) return seen;
  if (!observation.face->embedding.empty() && track.face_template.faces() > 0)
    findings_.likenesses[track.id] = track.face_template.summary();
  constexpr float kCloseMatch = 0.5F;
  const bool is_vouched_for =
      judged_clear_.contains(track.id) &&
      track.face_template.similarity(*observation.face, policy_.matching()) >= kCloseMatch;
  seen.judgement = policy_.judge(*observation.face, findings_.planning.frame, is_vouched_for);
  if (seen.judgement.decision == redact::Decision::kClear) judged_clear_.insert(track.id);
  if (const std::optional<Match>& identity = observation.face->identity) {
    seen.person = identity->person;
    seen.similarity = identity->similarity;
    findings_.people.try_emplace(identity->person, *identity);
  }
  return seen;
}

void FacePass::confirm(VideoTracker& tracker, const track::MultiFaceTracker::Step& step,
                       std::span<redact::TrackBox> seen) {
  std::vector<Face> faces;
  std::vector<redact::TrackBox*> doubted;
  for (std::size_t i = 0; i < seen.size(); ++i) {
    const Face* face = step.observations[i].face;
    if (face == nullptr ||
        !evidence_.try_emplace(seen[i].track, min_score_).first->second.wants_mesh(seen[i]))
      continue;
    faces.push_back(*face);
    doubted.push_back(&seen[i]);
  }
  if (const embed::FaceMesh* mesh = faces.empty() ? nullptr : mesh_for(tracker)) {
    const std::vector<float> logits = tracker.look_with(*mesh, std::move(faces));
    for (std::size_t i = 0; i < logits.size(); ++i) doubted[i]->mesh = logits[i];
  }
  for (const redact::TrackBox& each : seen) {
    if (each.score > 0) evidence_.try_emplace(each.track, min_score_).first->second.add(each);
  }
}

const embed::FaceMesh* FacePass::mesh_for(const VideoTracker& tracker) {
  if (mesh_) return mesh_->get();
  const EngineOptions& options = tracker.models().options();
  try {
    mesh_ = std::make_unique<embed::FaceMesh>(load_network("mesh", "mesh", options), tracker.pool().device(),
                                              options.compute.precision);
  } catch (const Error& error) {
    recognizer_->notice(
        fmt::format("more things will be covered that only look like faces, since there is no face mesh: {}",
                    error.what()));
    mesh_ = nullptr;
  }
  return mesh_.value().get();
}

}  // namespace mien::engine
