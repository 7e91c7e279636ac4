#include "api/watch/visits.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "base/geometry.h"

namespace mien::engine {
namespace {

using Kind = WatchEvent::Kind;

constexpr double kSecondsToRecognize = 3;
constexpr float kGoodQuality = 0.6F;
constexpr float kAlike = 1;  // The least affinity that rests on more than a face's place.

/// 1 for boxes with one centre, and 0 for those that are further apart than a head moves between two looks.
float closeness(const Box& a, const Box& b) {
  constexpr float kReach = 1.5F;
  const float distance = std::hypot(centre(a).x - centre(b).x, centre(a).y - centre(b).y);
  return std::max(1 - distance / (kReach * std::min(longer_side(a), longer_side(b))), 0.F);
}

/// The best look at the person that most of the looks show. Null if there is none, or if any shows another.
const Face* agreed_look(std::span<const Face> looks) {
  const Face* best = nullptr;
  std::size_t votes = 0;
  for (const Face& look : looks) {
    if (!look.identity) continue;
    if (best != nullptr && best->identity->person != look.identity->person) return nullptr;
    if (best == nullptr || look.similarity > best->similarity) best = &look;
    ++votes;
  }
  return votes >= 2 && 2 * votes > looks.size() ? best : nullptr;
}

bool shows_clear_stranger(std::span<const Face> looks, float stranger_below) {
  constexpr int kLooks = 3;
  const auto is_unlike_anyone = [&](const Face& look) {
    return !look.identity && look.similarity.value_or(-1) < stranger_below;
  };
  return std::ranges::all_of(looks, is_unlike_anyone) && std::ranges::count_if(looks, [](const Face& look) {
                                                           return look.quality >= kGoodQuality;
                                                         }) >= kLooks;
}

}  // namespace

bool Visits::is_deciding(double time) const {
  return std::ranges::any_of(visits_, [&](const Visit& visit) {
    return visit.id == 0 && visit.is_in_sight && time - visit.first_seen < kSecondsToRecognize;
  });
}

bool Visits::is_expected(const Box& box, double time, double trust) const {
  constexpr float kLeastOverlap = 0.5F;
  return std::ranges::any_of(visits_, [&](const Visit& visit) {
    return visit.is_in_sight && (visit.id != 0 || time - visit.first_seen >= kSecondsToRecognize) &&
           time - visit.last_embedded < trust && intersection_over_union(visit.box, box) >= kLeastOverlap;
  });
}

std::ptrdiff_t Visits::faces_in_sight() const {
  return std::ranges::count(visits_, true, &Visit::is_in_sight);
}

/// 0 if the face cannot be the visit's. A name outranks likeness, which outranks place.
float Visits::affinity(const Visit& visit, const Face& face, const embed::Matching& matching) {
  constexpr float kSameName = 4;
  constexpr std::size_t kStrangers = 100;  // A match must be rare among so many.
  const float near = 0.5F * closeness(visit.box, face.box);
  if (face.embedding.empty()) return visit.is_in_sight ? near : 0;
  if (face.identity && visit.identity)
    return face.identity->person == visit.identity->person ? kSameName + near : 0;
  if (face.quality < embed::kPoorQuality || visit.looks.empty()) return near;

  const auto lead_over = [&](const Face& known) {
    return matching.similarity(face.embedding, known.embedding) -
           matching.threshold_between(embed::likeness_of(face), embed::likeness_of(known), kStrangers);
  };
  float lead = lead_over(visit.best);
  for (const Face& look : visit.looks) lead = std::max(lead, lead_over(look));
  if (lead >= 0) return kAlike + lead + near;
  const bool cannot_tell =
      face.quality < kGoodQuality || (!visit.identity && visit.best.quality < kGoodQuality);
  return cannot_tell ? near : 0;
}

void Visits::extend(Visit& visit, double time, Sighting seen, bool is_alike) {
  constexpr std::size_t kLooks = 5;
  constexpr float kSureScore = 0.8F;
  Face& face = seen.face;
  visit.last_seen = time;
  visit.is_in_sight = true;
  visit.box = face.box;
  if (face.embedding.empty()) return;
  visit.last_embedded = time;
  if (visit.id == 0 && face.score >= kSureScore) ++visit.sure_detections;
  // Or a run of unclear faces could lead a visit from one person to another.
  if (!is_alike && visit.id != 0 && (visit.identity || face.quality <= visit.best.quality)) return;
  if (const float merit = face.quality + face.score; merit > visit.snapshot_merit) {
    visit.snapshot_merit = merit;
    visit.snapshot = std::move(seen.snapshot);
  }
  if (face.quality < embed::kPoorQuality) return;
  if (!visit.identity && face.quality > visit.best.quality) visit.best = face;
  if (visit.looks.size() == kLooks) visit.looks.erase(visit.looks.begin());
  visit.looks.push_back(std::move(face));
}

void Visits::match(double time, std::vector<Sighting> sightings, const embed::Matching& matching) {
  constexpr std::size_t kMostVisits = 256;
  std::vector<std::tuple<float, Visit*, std::size_t>> pairs;
  for (Visit& visit : visits_) {
    for (std::size_t face = 0; face < sightings.size(); ++face) {
      if (const float score = affinity(visit, sightings[face].face, matching); score > 0)
        pairs.emplace_back(score, &visit, face);
    }
    visit.is_in_sight = false;
  }
  std::ranges::stable_sort(pairs, std::greater(), [](const auto& pair) { return std::get<float>(pair); });
  std::vector<bool> is_taken(sightings.size());
  for (const auto& [score, visit, face] : pairs) {
    if (is_taken[face] || visit->is_in_sight) continue;
    is_taken[face] = true;
    extend(*visit, time, std::move(sightings[face]), score >= kAlike);
  }
  for (std::size_t face = 0; face < sightings.size() && visits_.size() < kMostVisits; ++face) {
    if (is_taken[face] || sightings[face].face.embedding.empty()) continue;
    Visit& visit = visits_.emplace_back(Visit{.first_seen = time, .best = {.quality = 0}});
    extend(visit, time, std::move(sightings[face]), /*is_alike=*/true);
  }
}

void Visits::add_frame(double time, std::vector<Sighting> sightings, const VisitRules& rules) {
  constexpr double kLongestStep = 1.5;  // After a longer one, the camera was stalled or lost.
  const double step = time - std::exchange(previous_time_, time);
  match(time, std::move(sightings), rules.matching);
  for (Visit& visit : visits_) {
    const bool was_seen_last = visit.last_seen >= time - step;
    visit.absent_for =
        was_seen_last || visit.is_in_sight ? 0 : visit.absent_for + std::min(step, kLongestStep);
  }
  for (Visit& visit : visits_) {
    if (visit.identity) continue;
    const Face* proof = agreed_look(visit.looks);
    Visit* whole = proof != nullptr ? give_name(visit, *proof, time) : judge_stranger(visit, time, rules);
    if (whole == nullptr || !visit.is_in_sight) continue;
    whole->last_seen = time;
    whole->absent_for = 0;
  }
  visits_.remove_if([&](const Visit& visit) {
    if (visit.id == 0) return visit.absent_for >= kSecondsToRecognize;
    if (visit.absent_for >= absence_) report(Kind::kLeft, visit, visit.last_seen);
    return visit.absent_for >= absence_;
  });
}

Visits::Visit* Visits::give_name(Visit& visit, const Face& proof, double time) {
  for (Visit& other : visits_) {
    if (!other.identity || other.identity->person != proof.identity->person) continue;
    if (visit.id != 0) report(Kind::kLeft, visit, visit.last_seen);
    visit.id = 0;
    return &other;
  }
  visit.identity = proof.identity;
  visit.best = proof;
  visit.id == 0 ? announce(visit) : report(Kind::kNamed, visit, time);
  return nullptr;
}

Visits::Visit* Visits::judge_stranger(Visit& visit, double time, const VisitRules& rules) {
  constexpr double kSecondsForAClearStranger = 0.25;
  constexpr int kDetectionsOfAPoorFace = 5;
  constexpr float kFaintLikeness = 0.6F;  // Of the threshold for a pair.
  if (visit.id != 0) return nullptr;
  const double age = time - visit.first_seen;
  if (shows_clear_stranger(visit.looks, rules.stranger_below)) {
    if (age >= kSecondsForAClearStranger) announce(visit);
    return nullptr;
  }
  // Someone in sight beside this face is another person, and someone out of sight explains only one face.
  Visit* whole = nullptr;
  for (Visit& other : visits_) {
    if (other.id == 0 || (visit.is_in_sight && other.last_seen == time)) continue;
    if (visit.looks.empty() || other.looks.empty() ||
        rules.matching.similarity(visit.best.embedding, other.best.embedding) >=
            kFaintLikeness * rules.matching.pair_threshold)
      whole = &other;
  }
  const bool is_a_face = visit.looks.size() >= 2 || visit.sure_detections >= kDetectionsOfAPoorFace;
  if (whole == nullptr && is_a_face && age >= kSecondsToRecognize) announce(visit);
  return is_a_face ? whole : nullptr;
}

void Visits::rename(double time, const std::function<void(Face&)>& name) {
  for (Visit& visit : visits_) {
    for (Face& look : visit.looks) name(look);
    if (!visit.identity) continue;
    name(visit.best);
    const Match before = *std::exchange(visit.identity, visit.best.identity);
    if (!visit.identity || visit.identity->person != before.person || visit.identity->name != before.name)
      report(Kind::kNamed, visit, time);
  }
}

void Visits::end(const std::string& reason) {
  for (const Visit& visit : std::exchange(visits_, {})) {
    if (visit.id != 0) report(Kind::kLeft, visit, visit.last_seen, reason);
  }
}

void Visits::announce(Visit& visit) {
  visit.id = ++last_id_;
  report(Kind::kArrived, visit, visit.first_seen);
}

void Visits::report(Kind kind, const Visit& visit, double time, const std::string& reason) const {
  sink_({.kind = kind, .reason = reason, .visit = visit.id, .identity = visit.identity, .box = visit.box},
        time, visit.snapshot);
}

}  // namespace mien::engine
