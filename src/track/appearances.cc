#include "track/appearances.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "base/geometry.h"

namespace mien::track {
namespace {

constexpr float kReadable = 0.6F;  // From this quality on, an embedding tells who a face is not.
constexpr float kTouchingOverlap = 0.2F;

/// Among faces of one quality, the large and surely detected one makes the best portrait.
float merit_of(const Face& face) {
  constexpr float kAmpleWidth = 150;
  return face.quality + 0.5F * face.score + 0.1F * std::min(face.box.width / kAmpleWidth, 1.F);
}

}  // namespace

bool AppearanceTracker::is_following() const {
  return std::ranges::count(tracks_, previous_time_, &Track::last_time) > 0;
}

bool AppearanceTracker::is_expected(const Box& box) const {
  constexpr float kLeastOverlap = 0.5F;
  return std::ranges::any_of(tracks_, [&](const Track& track) {
    return track.last_time == previous_time_ && track.last_was_embedded &&
           track.latest.quality >= kReadable && intersection_over_union(track.box, box) >= kLeastOverlap;
  });
}

float AppearanceTracker::lead_over(const Face& face, const Face& known, std::size_t candidates) const {
  return matching_.similarity(face.embedding, known.embedding) -
         matching_.threshold_between(embed::likeness_of(face), embed::likeness_of(known), candidates);
}

/// 0 if the face cannot be the track's. Likeness outranks place.
float AppearanceTracker::affinity(const Track& track, double time, const Face& face) const {
  const float overlap = intersection_over_union(track.box, face.box);
  if (face.embedding.empty()) return overlap >= kTouchingOverlap ? overlap : 0;

  // Any stranger may step into the place of someone who has left, so a match must be rare among many.
  constexpr std::size_t kStrangers = 100;
  float lead = lead_over(face, track.trusted, kStrangers);
  for (const Face& known : track.best) lead = std::max(lead, lead_over(face, known, kStrangers));
  constexpr float kLeadToJump = 0.1F;
  return lead >= (overlap > 0 ? 0 : kLeadToJump) ? 1 + lead + overlap : continuity(track, time, face);
}

/// From 0 to 1: how well a face that is not surely the track's carries on its path and its look.
float AppearanceTracker::continuity(const Track& track, double time, const Face& face) const {
  constexpr float kReach = 1.5F;  // In widths of the face.
  constexpr float kMostGrowth = 1.6F;
  const bool is_unbroken = track.last_time == previous_time_;
  const auto seconds = static_cast<float>(is_unbroken ? time - track.last_time : 0);
  Box ahead = track.box;
  ahead.x += track.velocity.x * seconds;
  ahead.y += track.velocity.y * seconds;
  const auto [narrower, wider] = std::minmax(track.box.width, face.box.width);
  const auto widths_from = [&, width = (narrower + wider) / 2](const Box& box) {
    return std::hypot(centre(box).x - centre(face.box).x, centre(box).y - centre(face.box).y) / width;
  };
  const float distance = std::min(widths_from(track.box), widths_from(ahead));
  const bool touches = std::max(intersection_over_union(track.box, face.box),
                                intersection_over_union(ahead, face.box)) >= kTouchingOverlap;
  if (!touches && !(is_unbroken && distance <= kReach && wider <= kMostGrowth * narrower)) return 0;

  // The pair threshold lets about one stranger in 150 through. That must do for a poor face in the track's
  // own place, but not for a neighbour, nor for a readable face that may have come with a cut.
  const bool is_readable = std::min(face.quality, track.best[0].quality) >= kReadable;
  const float margin = touches && !is_readable ? 0 : matching_.rise;
  // Even a poor face resembles itself a moment earlier.
  const float similarity = matching_.similarity(face.embedding, track.latest.embedding);
  const bool cannot_tell = !is_readable && similarity >= matching_.pair_threshold + margin;
  if (!cannot_tell && std::max(lead_over(face, track.best[0], 1), lead_over(face, track.trusted, 1)) < margin)
    return 0;
  constexpr float kHalvingDistance = 4;
  return (1 + std::clamp(similarity, 0.F, 1.F)) / 2 / (1 + distance / kHalvingDistance);
}

void AppearanceTracker::add_frame(double time, std::vector<CroppedFace> faces) {
  constexpr double kLongestAbsence = 2;
  // A face came or went somewhere between two frames.
  const double between = previous_time_ < 0 ? time : (previous_time_ + time) / 2;
  for (Track& track : tracks_) {
    if (track.last_time == previous_time_) track.scene.end = between;
  }
  std::vector<std::tuple<float, std::size_t, std::size_t>> pairs;
  for (std::size_t track = 0; track < tracks_.size(); ++track) {
    for (std::size_t face = 0; face < faces.size(); ++face) {
      if (const float score = affinity(tracks_[track], time, faces[face].face); score > 0)
        pairs.emplace_back(-score, track, face);
    }
  }
  std::ranges::sort(pairs);
  std::vector<bool> is_taken(faces.size());
  for (const auto& [score, track, face] : pairs) {
    if (is_taken[face] || tracks_[track].last_time == time) continue;
    is_taken[face] = true;
    extend(tracks_[track], time, std::move(faces[face]));
  }
  for (std::size_t face = 0; face < faces.size(); ++face) {
    if (!is_taken[face] && !faces[face].face.embedding.empty())
      extend(tracks_.emplace_back(Track{.scene = {.start = between}}), time, std::move(faces[face]));
  }
  const auto has_left = [&](const Track& track) { return time - track.last_time >= kLongestAbsence; };
  for (Track& track : tracks_) {
    if (has_left(track)) close(track);
  }
  std::erase_if(tracks_, has_left);
  previous_time_ = time;
}

void AppearanceTracker::extend(Track& track, double time, CroppedFace seen) const {
  constexpr std::size_t kBestFaces = 5;
  if (track.frames++ > 0) {
    const auto seconds = static_cast<float>(time - track.last_time);
    const Point from = centre(track.box);
    const Point to = centre(seen.face.box);
    track.velocity = {(to.x - from.x) / seconds, (to.y - from.y) / seconds};
  }
  track.last_time = time;
  track.box = seen.face.box;
  track.last_was_embedded = !seen.face.embedding.empty();
  if (!track.last_was_embedded) return;
  track.latest = seen.face;
  // Or a run of poor faces could lead the track from one person to another.
  if (track.best.empty() || seen.face.quality >= std::min(track.trusted.quality, embed::kPoorQuality))
    track.trusted = seen.face;
  const auto place = std::ranges::upper_bound(track.best, merit_of(seen.face), std::greater(), merit_of);
  if (place == track.best.begin()) {
    track.crop = std::move(seen.crop);
    track.frame = std::move(seen.frame);
    track.scene.time = time;
  }
  track.best.insert(place, std::move(seen.face));
  track.best.resize(std::min(track.best.size(), kBestFaces));
}

void AppearanceTracker::close(Track& track) const {
  constexpr float kNearlyAsGood = 0.8F;
  // A lesser face that is seen only once is mostly a stray piece of another track.
  constexpr float kClearQuality = 0.9F;
  constexpr float kSureScore = 0.85F;
  constexpr int kFramesOfAPoorFace = 4;
  Face face = track.best[0];
  const bool is_clear = face.quality >= kClearQuality && face.score >= kSureScore;
  if (track.frames < (face.quality < embed::kPoorQuality ? kFramesOfAPoorFace : is_clear ? 1 : 2)) return;
  face.scene = track.scene;
  if (matching_.metric == compute::Metric::kDot) {
    for (const Face& other : std::span(track.best).subspan(1)) {
      if (other.quality >= kNearlyAsGood * face.quality &&
          matching_.similarity(other.embedding, track.best[0].embedding) >= matching_.pair_threshold)
        std::ranges::transform(face.embedding, other.embedding, face.embedding.begin(), std::plus());
    }
    const float length = std::sqrt(matching_.similarity(face.embedding, face.embedding));
    for (float& value : face.embedding) value = length > 0 ? value / length : 0;
  }
  sink_({std::move(face), std::move(track.crop), std::move(track.frame)});
}

void AppearanceTracker::finish(double end) {
  for (Track& track : tracks_) {
    if (track.last_time == previous_time_) track.scene.end = end;
    close(track);
  }
  tracks_.clear();
}

}  // namespace mien::track
