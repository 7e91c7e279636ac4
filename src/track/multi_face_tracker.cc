#include "track/multi_face_tracker.h"

#include "base/error.h"
#include "track/camera_motion.h"

namespace mien::track {
namespace {

using compute::FilterJob;

// By how much a box's similarity may fall below its usual one,
constexpr float kAdaptingDrop = 0.04F;  // for the reference still to adapt,
constexpr float kChangedDrop = 0.03F;   // before the detector is called early,
constexpr float kHidingDrop = 0.06F;    // and before the face is taken to be hidden.

constexpr float kFirstSimilarity = 0.98F;    // The usual one, until it is known.
constexpr float kAdaptation = 0.01F;         // Of the reference, in a frame.
constexpr float kDetectedAdaptation = 0.5F;  // The same rate, at a detected face.
constexpr int kLeastDetectionGap = 3;
constexpr double kPatienceSeconds = 1.5;
constexpr double kAwaitingSeconds = 4;
constexpr double kCrossingSeconds = 0.6;
constexpr int kFacesForAName = 2;
constexpr std::size_t kMostLost = 256;

/// Keeps a box from shrinking to nothing, outgrowing the frame or running off.
Box within(const Box& box, Size frame) {
  constexpr float kSmallest = 4;
  const auto [right, bottom] = Point{static_cast<float>(frame.width), static_cast<float>(frame.height)};
  const float width = std::clamp(box.width, kSmallest, kSmallest + 2 * right);
  const float height = std::clamp(box.height, kSmallest, kSmallest + 2 * bottom);
  return {std::clamp(box.x, -width, right), std::clamp(box.y, -height, bottom), width, height};
}

float share_inside(const Box& box, Size frame) {
  return overlap_area(box, {0, 0, static_cast<float>(frame.width), static_cast<float>(frame.height)}) /
         area(box);
}

float drop_of(const Track& track) { return track.usual_similarity - track.estimate.similarity; }

}  // namespace

compute::FilterSettings filter_settings(const TrackerOptions& options) {
  return {.particles = options.particles,
          .plain = options.plain,
          .inertia = 0.6F,
          .wander = 0.04F,
          .growth = 0.015F,
          .selectivity = 300,
          .edge_share = 0.6F};
}

MultiFaceTracker::MultiFaceTracker(const TrackerOptions& options, const TrackThresholds& thresholds,
                                   analysis::FrameAnalyzer analyzer,
                                   std::shared_ptr<compute::Workspace> workspace)
    : options_(options),
      thresholds_(thresholds),
      analyzer_(std::move(analyzer)),
      workspace_(std::move(workspace)),
      since_detection_(options.detect_interval) {}

void MultiFaceTracker::warm_up(Size frames) {
  const FrameFormat format = {frames};
  const Frame blank = {format, std::vector<std::uint8_t>(format.bytes())};
  loaded_.load(*workspace_->queue, blank);
  detect(loaded_.planes);
  analyzer_.select(detected_.picture);
  Face face = {
      .box = {0, 0, 40, 40}, .score = 1, .landmarks = {{12, 15}, {28, 15}, {20, 23}, {14, 31}, {26, 31}}};
  analyzer_.embed(std::array{&face});
  // Faces that come together are embedded on a thread each, and each thread has its own scratch.
  std::vector<Face> crowd(workspace_->queue->threads(), face);
  std::vector<Face*> all;
  for (Face& each : crowd) all.push_back(&each);
  if (all.size() > 1) analyzer_.embed(all);
}

MultiFaceTracker::Step MultiFaceTracker::step(const Frame& frame) {
  loaded_.load(*workspace_->queue, frame);
  return step(loaded_, frame.time, nullptr);
}

MultiFaceTracker::Step MultiFaceTracker::step(PreparedFrame& prepared) {
  if (!prepared.is_loaded) return step(prepared.frame);
  Step result = step(prepared.loaded, prepared.frame.time, prepared.is_searched ? &prepared.found : nullptr);
  workspace_->queue->finish();  // Another queue will reuse the frame's memory.
  return result;
}

MultiFaceTracker::Step MultiFaceTracker::step(const LoadedFrame& frame, double time, FrameFaces* ahead) {
  frame_ = frame.planes;
  time_ = time;
  Step step = {.cut = cuts_.is_cut(frame.grid, frame_.format.size)};
  if (step.cut) tracks_.clear();
  advance();
  if (const std::optional<Box> box = std::exchange(options_.start_box, std::nullopt)) {
    const Size size = frame_.format.size;
    if (share_inside(*box, size) <= 0)
      fail("the start box lies outside the frame, which is {}x{}", size.width, size.height);
    queue_job(tracks_.emplace_back(Track{.id = ++last_id_, .pinned = true, .born = time_}),
              {FilterJob::Kind::kStart, {}, *box});
    run_jobs();
  }

  found_.assign(tracks_.size(), {});
  step.detected = step.cut || wants_detection();
  if (step.detected && ahead == nullptr) detect(frame_);
  if (step.detected) match_faces(ahead != nullptr ? *ahead : detected_);
  if (thresholds_.measures_camera) {
    const GreyPicture& small = (ahead != nullptr ? *ahead : detected_).small;
    if (!step.cut) step.camera = camera_motion(last_small_, small);
    last_small_ = small;
  }
  since_detection_ = step.detected ? 1 : since_detection_ + 1;
  for (std::size_t i = 0; i < tracks_.size(); ++i) {
    found_[i].track = &tracks_[i];
    if (tracks_[i].id != 0 && (found_[i].score > 0 || is_in_sight(tracks_[i])))
      step.observations.push_back(found_[i]);
  }
  std::ranges::sort(step.observations, {},
                    [](const Observation& observation) { return observation.track->id; });
  return step;
}

void MultiFaceTracker::advance() {
  forget_the_oldest();
  for (Track& track : tracks_) {
    if (track.is_lost()) continue;
    Box expected = track.estimate.box;
    expected.x += settings_.inertia * track.estimate.move.x;
    expected.y += settings_.inertia * track.estimate.move.y;
    // A face that the detector misses may be behind something, which the reference must not learn.
    const bool adapts = !options_.plain && (track.misses == 0 || track.pinned) && !track.covered;
    const float least = track.pinned ? 0 : track.usual_similarity - kAdaptingDrop;
    queue_job(track, {FilterJob::Kind::kAdvance, {}, expected, 0, adapts ? kAdaptation : 0, least});
  }
  run_jobs();
  for (Track& track : tracks_) {
    if (track.is_lost()) continue;
    const auto crosses = [&](const Track& other) {
      return &other != &track && !other.is_lost() &&
             intersection_over_union(other.estimate.box, track.estimate.box) > 0.15F;
    };
    if (std::ranges::any_of(tracks_, crosses)) track.last_crossed = time_;
    if (drop_of(track) > kChangedDrop) track.appearance_changed = true;
    if (drop_of(track) < kChangedDrop && track.misses == 0)
      track.usual_similarity = std::lerp(track.usual_similarity, track.estimate.similarity, 0.2F);
  }
}

bool MultiFaceTracker::wants_detection() const {
  if (since_detection_ >= options_.detect_interval) return true;
  const auto is_urgent = [&](const Track& track) {
    const bool is_new =
        track.id == 0 || (analyzer_.identifies() && track.face_template.faces() < kFacesForAName);
    return !track.is_lost() && track.misses == 0 && (track.appearance_changed || is_new);
  };
  const auto is_awaited = [&](const Track& track) {
    return track.misses > 0 && time_ - track.last_found < kAwaitingSeconds;
  };
  if (options_.plain || since_detection_ < kLeastDetectionGap) return false;
  return std::ranges::any_of(tracks_, is_urgent) ||
         (2 * since_detection_ >= options_.detect_interval && std::ranges::any_of(tracks_, is_awaited));
}

void MultiFaceTracker::detect(const compute::DeviceFrame& frame) {
  detected_.convert(*workspace_->queue, frame, analyzer_);
  detected_.faces = std::move(analyzer_.detect({&detected_.picture, 1})[0]);
  if (thresholds_.measures_camera) detected_.shrink(*workspace_->queue, frame.format.size);
}

void MultiFaceTracker::match_faces(FrameFaces& found) {
  analyzer_.select(found.picture);
  std::vector<Face>& faces = faces_;
  std::vector<Face*> embedded;
  faces.clear();
  for (std::size_t i = 0; i < found.faces.size(); ++i) {
    const auto follows = [&](const Track& track) { return gated_iou(found.faces[i], track) > 0.3F; };
    if (found.faces[i].score < thresholds_.starting_score && std::ranges::none_of(tracks_, follows)) continue;
    faces.push_back(std::move(found.faces[i]));
    embedded.push_back(found.embedded.empty() ? nullptr : &found.embedded[i]);
  }
  const std::size_t needed = embed_where_needed(faces, embedded);
  if (!found.faces.empty()) {
    const float share = static_cast<float>(needed) / static_cast<float>(found.faces.size());
    embedded_share_ = std::lerp(embedded_share_.load(), share, 0.1F);
  }
  if (thresholds_.names_each_face && !faces.empty()) analyzer_.identify(faces);
  analyzer_.label(faces);

  std::vector<Pairing> pairings = associate(faces, tracks_, analyzer_.matching());
  for (const std::size_t younger : reidentify(pairings, faces, tracks_, analyzer_.matching()))
    tracks_[younger] = {};
  for (const Pairing& pairing : pairings)
    found_[pairing.track].ambiguous = !pairing.alike && !unique_match(pairing.face, faces, tracks_);
  for (std::size_t track = 0; track < tracks_.size(); ++track) {
    if (std::ranges::count(pairings, track, &Pairing::track) == 0) miss(tracks_[track], faces);
  }
  for (std::size_t face = 0; face < faces.size(); ++face) {
    if (std::ranges::count(pairings, face, &Pairing::face) > 0 ||
        faces[face].score < thresholds_.starting_score)
      continue;
    pairings.push_back({face, tracks_.size()});
    tracks_.push_back({.born = time_});
  }
  found_.resize(tracks_.size());
  for (const Pairing& pairing : pairings) {
    correct(tracks_[pairing.track], faces[pairing.face], pairing.alike);
    found_[pairing.track].score = faces[pairing.face].score;
    found_[pairing.track].face = &faces[pairing.face];
  }
  int newest = 0;
  for (const Pairing& pairing : pairings) newest = std::max(newest, tracks_[pairing.track].id);
  for (const Pairing& pairing : pairings)
    tracks_[pairing.track].max_cooccurring_id = std::max(newest, tracks_[pairing.track].max_cooccurring_id);
  run_jobs();
  if (analyzer_.identifies() && std::exchange(names_are_stale_, false)) name_the_found();
}

std::size_t MultiFaceTracker::embed_where_needed(std::span<Face> faces, std::span<Face* const> ahead) {
  std::size_t needed = 0;
  std::vector<Face*> wanted;
  for (std::size_t face = 0; face < faces.size(); ++face) {
    if (const std::optional<std::size_t> index = unique_match(face, faces, tracks_)) {
      const Track& track = tracks_[*index];
      // A face often comes into sight half hidden, so the waits between embeddings start short, and grow.
      const double wait = std::min(thresholds_.recheck_seconds, 2 * (track.last_embedded - track.born));
      const bool is_known =
          track.face_template.faces() >= kFacesForAName && time_ - track.last_embedded < wait;
      if (is_known && track.misses == 0 && drop_of(track) < kHidingDrop && !is_crossing(track)) continue;
    }
    ++needed;
    if (ahead[face] != nullptr && !ahead[face]->embedding.empty()) {
      faces[face] = std::move(*ahead[face]);
    } else {
      wanted.push_back(&faces[face]);
    }
  }
  analyzer_.embed(wanted);
  return needed;
}

void MultiFaceTracker::correct(Track& track, const Face& face, bool alike) {
  if (track.id == 0 && (face.score >= thresholds_.sure_score || !track.is_lost())) track.id = ++last_id_;
  if (track.pinned && !track.framing) track.framing = Framing::of(track.estimate.box, face.box);
  // A print of someone who has left gets their track, and must not get their liveness with it.
  if (track.is_lost()) track.liveness = {};
  if (face.liveness) track.liveness.add(*face.liveness);
  const Box seen = track.framed(face.box);
  if (intersection_over_union(seen, track.estimate.box) < 0.3F || track.is_lost() || track.covered) {
    queue_job(track, {FilterJob::Kind::kStart, {}, seen});
  } else {
    // A detector's box jitters, and where it is unsure, the filter knows as much.
    const float trust = track.pinned ? 0.7F * ramp(face.score, 0.5F, 0.9F) : 1;
    const Box box = blend(track.estimate.box, seen, trust);
    queue_job(track,
              {FilterJob::Kind::kCorrect, {}, box, 0, options_.plain ? 0 : kDetectedAdaptation * trust});
  }
  track.misses = 0;
  track.covered = track.appearance_changed = false;
  track.last_found = time_;
  track.attributes = face.attributes;
  if (face.embedding.empty()) return;
  track.last_embedded = time_;
  // A face that is unlike the others, or may be half another's, is kept only in place of poor ones.
  const bool belongs = (alike && !is_crossing(track)) || track.face_template.faces() < kFacesForAName ||
                       face.quality > track.face_template.summary().quality + 0.2F;
  if (belongs && track.face_template.add(face, analyzer_.matching().metric)) names_are_stale_ = true;
}

void MultiFaceTracker::miss(Track& track, std::span<const Face> faces) const {
  if (track.is_lost()) return;
  ++track.misses;
  track.covered = std::ranges::any_of(faces, [&](const Face& face) { return gated_iou(face, track) > 0.3F; });
  const bool is_leaving = share_inside(track.estimate.box, frame_.format.size) < 0.9F;
  if (!track.pinned &&
      (track.id == 0 || track.covered || is_leaving || time_ - track.last_found > kPatienceSeconds))
    track.state.reset();
}

void MultiFaceTracker::name_the_found() {
  std::vector<Track*> named;
  std::vector<Face> summaries;
  for (Track& track : tracks_) {
    if (track.is_lost() || track.misses > 0 || track.face_template.faces() < kFacesForAName) continue;
    named.push_back(&track);
    summaries.push_back(track.face_template.summary());
  }
  if (named.empty()) return;
  analyzer_.identify(summaries);
  for (std::size_t i = 0; i < named.size(); ++i) {
    named[i]->identity = summaries[i].identity;
    named[i]->nearest = summaries[i].matches;
  }
}

void MultiFaceTracker::forget_the_oldest() {
  std::erase_if(tracks_, [](const Track& track) {
    return track.is_lost() && (track.id == 0 || track.face_template.faces() == 0);
  });
  while (static_cast<std::size_t>(std::ranges::count_if(tracks_, &Track::is_lost)) > kMostLost) {
    tracks_.erase(std::ranges::min_element(
        tracks_, {}, [](const Track& track) { return std::pair(!track.is_lost(), track.last_found); }));
  }
}

void MultiFaceTracker::queue_job(Track& track, FilterJob job) {
  if (track.is_lost()) {
    const auto free =
        std::ranges::find(states_, 1, [](const compute::Buffer& state) { return state.use_count(); });
    track.state = free != states_.end()
                      ? *free
                      : states_.emplace_back(workspace_->queue->allocate(sizeof(compute::FilterState)));
  }
  if (job.kind == FilterJob::Kind::kStart) track.usual_similarity = kFirstSimilarity;
  job.state = {track.state.get()};
  job.box = within(job.box, frame_.format.size);
  job.stream = random_bits(options_.seed, jobs_done_++);
  jobs_.push_back(job);
}

void MultiFaceTracker::run_jobs() {
  const std::vector<compute::Estimate> estimates =
      workspace_->queue->video().filter(frame_, jobs_, settings_);
  for (std::size_t i = 0; i < jobs_.size(); ++i) {
    Track& track =
        *std::ranges::find(tracks_, jobs_[i].state.block, [](const Track& each) { return each.state.get(); });
    const Point move = jobs_[i].kind == FilterJob::Kind::kCorrect ? track.estimate.move : estimates[i].move;
    track.estimate = {estimates[i].box, move, estimates[i].similarity};
  }
  jobs_.clear();
}

bool MultiFaceTracker::is_crossing(const Track& track) const {
  return time_ - track.last_crossed < kCrossingSeconds;
}

bool MultiFaceTracker::is_in_sight(const Track& track) const {
  if (track.is_lost()) return false;
  const float inside = share_inside(track.estimate.box, frame_.format.size);
  if (track.pinned) return inside > 0.1F;
  // Two filters on one face: it is that of the one that it looks more like.
  const auto outshines = [&](const Track& other) {
    return !other.is_lost() && intersection_over_union(other.estimate.box, track.estimate.box) > 0.3F &&
           drop_of(other) < drop_of(track) && drop_of(track) > kChangedDrop;
  };
  return inside > 0.4F && drop_of(track) < (track.misses == 0 ? kHidingDrop : kChangedDrop) &&
         std::ranges::none_of(tracks_, outshines);
}

}  // namespace mien::track
