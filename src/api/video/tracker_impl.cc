#include "api/video/tracker_impl.h"

#include "base/error.h"

namespace mien::engine {
namespace {

constexpr float kSureScore = 0.75F;
constexpr float kFollowedShare = 0.75F;  // Of the minimum score: the faintest face that keeps a track going.
constexpr double kRecheckSeconds = 4;

const TrackerOptions& checked(const TrackerOptions& options) {
  constexpr int kLeastParticles = 16;
  if (options.detect_interval < 1)
    fail("the detection interval is {}; it must be positive", options.detect_interval);
  if (options.particles < kLeastParticles || options.particles > compute::FilterSettings::kMaxParticles)
    fail("there are {} particles; there can be {} to {}", options.particles, kLeastParticles,
         compute::FilterSettings::kMaxParticles);
  if (const auto& box = options.start_box;
      box && !(box->width >= 4 && box->height >= 4 && std::isfinite(box->x + box->y + area(*box))))
    fail("the start box is {}x{}; it must be at least 4x4", box->width, box->height);
  return options;
}

}  // namespace

TrackerImpl::TrackerImpl(const TrackerOptions& tracking, const EngineOptions& options)
    : options_(checked(tracking)),
      thresholds_{options.min_score, std::max(options.min_score, kSureScore), kRecheckSeconds,
                  /*skip_refinement=*/true},
      recognizer_(open_recognizer(tracking.gallery, options, kFollowedShare)),
      identifier_(recognizer_->has_gallery() ? recognizer_->identifier() : nullptr),
      only_(recognizer_->people_named(identifier_.get(), tracking.only)) {}

void TrackerImpl::prepare(const video::StreamInfo& info) {
  if (tracker_) return;
  tracker_ = make_tracker(*recognizer_, identifier_.get(), options_, thresholds_, info);
  recognizer_->models().runtime().execute([&] { tracker_->warm_up(info.format.size); });
}

std::vector<TrackedFace> TrackerImpl::step(const Frame& frame) {
  track::MultiFaceTracker::Step result;
  recognizer_->models().runtime().execute([&] { result = tracker_->step(to_8bit(frame, spare_)); });
  detections_ += result.detected ? 1 : 0;
  std::vector<TrackedFace> faces;
  for (const track::Observation& observation : result.observations) {
    const track::Track& track = *observation.track;
    if (!only_.empty() && !(track.identity && only_.contains(track.identity->person))) continue;
    faces.push_back({track.id, track.estimate.box, std::min(track.estimate.similarity, 1.F), track.identity,
                     track.attributes});
  }
  return faces;
}

}  // namespace mien::engine
