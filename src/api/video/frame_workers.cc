#include "api/video/frame_workers.h"

namespace mien::engine {
namespace {

constexpr int kSpareSlots = 4;  // For the reader and the tracker, and to absorb their jitter.

/// As many frames at once as there are threads, unless the frames are huge.
video::RingShape shape_for_cpu(int threads, std::int64_t pixels) {
  constexpr std::int64_t kMostPixelsAtOnce = 135'000'000;  // 64 frames of 1080p, or 16 of 4K.
  const int workers = static_cast<int>(std::clamp<std::int64_t>(kMostPixelsAtOnce / pixels, 1, threads));
  return {workers + std::max(kSpareSlots, workers / 2), workers};
}

video::RingShape shape_for_gpu(int workers, std::int64_t pixels, const compute::BatchLimits& limits) {
  constexpr int kLargestBatch = 8;
  const int batch =
      static_cast<int>(std::clamp<std::int64_t>(limits.batch_pixels / pixels, 1, kLargestBatch));
  return {workers * batch + std::max(kSpareSlots, batch), workers, batch};
}

}  // namespace

FrameWorkers::FrameWorkers(const VideoTracker& tracker, const FrameFormat& format)
    : tracker_(tracker), runtime_(tracker.models().runtime()), shape_{kSpareSlots + 1} {
  constexpr int kGpuWorkers = 3;
  const compute::Device& device = tracker.pool().device();
  const compute::BatchLimits limits = device.batch_limits();
  const bool is_gpu = limits.queues > 0;
  if (!device.why_no_particles().empty() || (!is_gpu && runtime_.threads() == 1)) return;

  search_ = tracker.detects_every_frame();
  const auto pixels = static_cast<std::int64_t>(format.plane_start(1));
  if (search_ && is_gpu) {
    shape_ = shape_for_gpu(tracker.is_alone() ? std::min(kGpuWorkers, tracker.threads()) : 1, pixels, limits);
  } else if (search_) {
    shape_ = shape_for_cpu(tracker.threads(), pixels);
    threads_each_ = tracker.threads() / shape_.workers;
  } else if (is_gpu) {
    shape_ = {2 * kSpareSlots, 1};
  }
  for (int i = 0; i < shape_.workers; ++i) {
    const std::shared_ptr workspace = tracker.pool().make_workspace(threads_each_);
    workers_.emplace_back(Worker{workspace, tracker.analyzer().with(workspace)});
  }
}

void FrameWorkers::prepare(int worker, std::span<track::PreparedFrame* const> frames) {
  try {
    if (!is_short_of_memory_) {
      const auto work = [&] { load_and_search(*workers_[worker], frames); };
      return search_ ? runtime_.execute(work) : work();
    }
  } catch (const compute::OutOfMemory&) {
    is_short_of_memory_ = true;
    workers_[worker]->workspace->queue->finish();
  }
  workers_[worker].reset();
  for (track::PreparedFrame* prepared : frames) {
    prepared->found = {};
    if (!prepared->is_loaded) prepared->loaded = {};
  }
}

void FrameWorkers::load_and_search(Worker& worker, std::span<track::PreparedFrame* const> frames) const {
  compute::Queue& queue = *worker.workspace->queue;
  std::vector<compute::DeviceImage> pictures;
  for (track::PreparedFrame* prepared : frames) {
    if (!prepared->is_loaded) prepared->loaded.load(queue, prepared->frame);
    prepared->is_loaded = true;
    if (!search_) continue;
    prepared->found.convert(queue, prepared->loaded.planes, worker.analyzer);
    pictures.push_back(prepared->found.picture);
  }
  // The tracker reads the frames through a queue of its own, so both ways out wait for this one.
  if (!search_) return queue.finish();

  std::vector<std::vector<Face>> faces = worker.analyzer.detect(pictures);
  for (std::size_t i = 0; i < frames.size(); ++i) {
    frames[i]->found.faces = std::move(faces[i]);
    if (tracker_.thresholds().measures_camera)
      frames[i]->found.shrink(queue, frames[i]->loaded.planes.format.size);
    embed_ahead(worker.analyzer, frames[i]->found);
  }
  queue.finish();
  for (track::PreparedFrame* prepared : frames) prepared->is_searched = true;
}

/// The tracker is one thread, and cannot keep up with many workers while it embeds in most frames, as it does
/// when faces overlap. It is then worth embedding them all here, although it may not need some.
void FrameWorkers::embed_ahead(analysis::FrameAnalyzer& analyzer, track::FrameFaces& found) const {
  const track::TrackThresholds& thresholds = tracker_.thresholds();
  const bool guesses = shape_.workers > 2 && tracker_.embedded_share() > 1.F / 3;
  const bool is_sure = thresholds.recheck_seconds == 0;  // Of all the faces that can start a track.
  found.embedded.clear();
  if (!guesses && !is_sure) return;
  found.embedded = found.faces;
  std::vector<Face*> wanted;
  for (Face& face : found.embedded) {
    if (guesses || face.score >= thresholds.starting_score) wanted.push_back(&face);
  }
  analyzer.select(found.picture);
  analyzer.embed(wanted);
}

}  // namespace mien::engine
