#include "api/video/video_tracker.h"

#include "base/error.h"

namespace mien::engine {
namespace {

/// In all a video's frames; for one of unknown length, in a minute's.
double guess_pixels(const video::StreamInfo& info) {
  const double frames = info.frames > 0 ? static_cast<double>(info.frames) : 60 * info.rate.value();
  return frames * static_cast<double>(info.format.plane_start(1));
}

/// Tracking works without an embedder, unless the user has named one, a preset or a gallery.
bool can_embed(Recognizer& recognizer, const compute::Device& device) {
  try {
    return recognizer.models().embedding_stage(device) != nullptr;
  } catch (const Error& error) {
    const EngineOptions& given = recognizer.options();
    if (recognizer.has_gallery() || given.preset || !given.embedder.empty() ||
        !given.embedder_input.empty() || !given.thresholds.empty())
      throw;
    recognizer.notice(
        fmt::format("people who return will get new tracks, since there is no embedder: {}", error.what()));
    return false;
  }
}

/// Twice an even share, so that the threads stay busy when other videos have ended.
int share_of_threads(int threads, int videos) { return std::min(threads, divide_up(2 * threads, videos)); }

}  // namespace

VideoTracker::VideoTracker(Recognizer& recognizer, analysis::Identifier* identifier,
                           const TrackerOptions& options, const track::TrackThresholds& thresholds,
                           const video::StreamInfo& info, const VideoCounts& counts)
    : models_(recognizer.models()),
      pool_(models_.device_for(static_cast<double>(counts.in_all) * guess_pixels(info) /
                               options.detect_interval * kCoreSecondsToDetectInAPixel)),
      thresholds_(thresholds),
      detects_every_frame_(options.detect_interval == 1),
      is_alone_(counts.at_once == 1),
      threads_(share_of_threads(models_.runtime().threads(), counts.at_once)) {
  const compute::Device& device = pool_.device();
  // A missing detector is the first error.
  models_.analyzer_on(device, /*embeds=*/false, thresholds.skip_refinement);
  const bool embeds = can_embed(recognizer, device);
  analysis::FaceAnalyzer analyzer = models_.analyzer_on(device, embeds, thresholds.skip_refinement);
  if (identifier != nullptr)
    analyzer.identify = identifier->stage(device, {options.threshold, 3, options.false_accept});

  const std::string why_on_cpu = device.why_no_particles();
  if (!why_on_cpu.empty()) models_.notice("particles are tracked on the CPU: " + why_on_cpu);
  workspace_ = pool_.make_workspace(threads_);
  analysis::FrameAnalyzer frames(std::move(analyzer), workspace_,
                                 {.matching = embeds ? recognizer.matching() : embed::Matching(),
                                  .labels_need_embeddings = models_.labels_need_embeddings(),
                                  .uploads = !why_on_cpu.empty(),
                                  .pixel_aspect = static_cast<float>(info.aspect.value())});
  tracker_ = std::make_unique<track::MultiFaceTracker>(
      options, thresholds, std::move(frames),
      why_on_cpu.empty() ? workspace_ : models_.runtime().cpu().make_workspace(threads_));
}

void VideoTracker::warm_up(Size frames) {
  models_.runtime().execute([&] { tracker_->warm_up(frames); });
}

track::MultiFaceTracker::Step VideoTracker::step(const Frame& frame) {
  track::MultiFaceTracker::Step result;
  workspace_->queue->set_threads(threads_);
  models_.runtime().execute([&] { result = tracker_->step(frame); });
  return result;
}

track::MultiFaceTracker::Step VideoTracker::step(track::PreparedFrame& prepared, int busy_threads) {
  const int threads = std::max(threads_ - busy_threads, 1);
  workspace_->queue->set_threads(threads);
  // A lone step is brief, and would wait far longer for a place among the session's threads.
  if (busy_threads > 0 && threads == 1) return tracker_->step(prepared);
  track::MultiFaceTracker::Step result;
  models_.runtime().execute([&] { result = tracker_->step(prepared); });
  return result;
}

std::vector<float> VideoTracker::look_with(const embed::FaceMesh& mesh, std::vector<Face> faces) {
  std::vector<Face*> all;
  for (Face& face : faces) all.push_back(&face);
  std::vector<float> logits;
  workspace_->queue->set_threads(1);  // It then needs no place among the session's threads.
  tracker_->analyzer().in_picture(all, [&](const analysis::FaceBatch& batch) {
    for (const embed::FaceMesh::Fit& fit : mesh.fit(*workspace_, batch.faces)) logits.push_back(fit.logit);
  });
  return logits;
}

}  // namespace mien::engine
