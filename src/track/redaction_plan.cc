#include "track/redaction_plan.h"

#include <unistd.h>

#include <cmath>
#include <map>

#include "base/error.h"
#include "base/geometry.h"

namespace mien::track {
namespace {

struct Header {
  std::uint32_t cut;
  std::uint32_t faces;
};

template <typename T>
std::span<const std::uint8_t> raw(std::span<const T> values) {
  return {reinterpret_cast<const std::uint8_t*>(values.data()), values.size_bytes()};
}

Box grown(const Box& box, float across, float down) {
  return {box.x - across, box.y - down, box.width + 2 * across, box.height + 2 * down};
}

/// Null if the detector did not find the track's face in this frame.
const TrackBox* detection_of(int track, const FrameBoxes& frame) {
  const auto seen = std::ranges::find(frame.faces, track, &TrackBox::track);
  return seen != frame.faces.end() && seen->score > 0 ? &*seen : nullptr;
}

/// The face with its margin, which gives way on the side of anyone who is seen and is to stay clear.
Box with_margin_among(const Box& face, std::span<const Box> clear) {
  constexpr float kLeastMargin = 0.08F;
  Box cover = with_margin(face);
  for (const Box& other : clear) {
    if (overlap_area(cover, other) <= 0) continue;
    const bool is_beside = std::abs(centre(other).x - centre(face).x) / (other.width + face.width) >
                           std::abs(centre(other).y - centre(face).y) / (other.height + face.height);
    const auto [start, length] =
        is_beside ? std::pair(&Box::x, &Box::width) : std::pair(&Box::y, &Box::height);
    const float least = kLeastMargin * face.*length;
    float begin = cover.*start;
    float end = begin + cover.*length;
    if (other.*start + other.*length / 2 > face.*start + face.*length / 2) {
      end = std::min(end, std::max(other.*start, face.*start + face.*length + least));
    } else {
      begin = std::max(begin, std::min(other.*start + other.*length, face.*start - least));
    }
    cover.*start = begin;
    cover.*length = end - begin;
  }
  return cover;
}

}  // namespace

void TrackLog::append(const FrameBoxes& frame) {
  const Header header = {frame.cut, static_cast<std::uint32_t>(frame.faces.size())};
  with_context("the list of faces cannot be written", [&] {
    file_.write_all(raw<Header>({&header, 1}));
    file_.write_all(raw<TrackBox>(frame.faces));
  });
}

std::optional<FrameBoxes> TrackLog::next() {
  const auto take = [&](void* target, std::size_t bytes) {
    const ssize_t count = pread(file_.number(), target, bytes, read_);
    read_ += count;
    return static_cast<std::size_t>(count) == bytes;
  };
  Header header{};
  if (!take(&header, sizeof header)) return std::nullopt;
  FrameBoxes frame = {header.cut != 0, std::vector<TrackBox>(header.faces)};
  if (!take(frame.faces.data(), header.faces * sizeof(TrackBox))) fail("the list of faces cannot be read");
  return frame;
}

Box with_margin(const Box& face) {
  // A face in profile has a narrow box, and its head does not.
  const float side = std::max(face.width, face.height);
  return grown(face, std::max(0.25F * face.width, 0.62F * side - face.width / 2) + 2, 0.22F * side + 2);
}

RedactionPlan::RedactionPlan(TrackLog& log, int reach, float sure_score, const std::set<int>& always_covered)
    : log_(log), reach_(reach), sure_score_(sure_score), always_covered_(always_covered) {
  log_.rewind();
}

std::optional<FramePlan> RedactionPlan::next() {
  if (!advance()) return std::nullopt;
  std::set<int> unseen;
  for (auto [at, end] = frames_within(reach_); at < end; ++at) {
    for (const TrackBox& seen : window_[at].faces) unseen.insert(seen.track);
  }
  FramePlan plan;
  std::vector<Box> found;
  std::vector<Box> clear;
  std::vector<Cover> bare;  // Without their margins.
  for (const TrackBox& seen : window_[now_].faces) {
    if (seen.score == 0) continue;
    unseen.erase(seen.track);
    found.push_back(seen.box);
    if (may_stay_clear(seen)) {
      plan.left_clear.push_back(seen);
      if (seen.score >= sure_score_) clear.push_back(seen.box);
      continue;
    }
    Cover& cover = bare.emplace_back(Cover{seen.track, seen.box});
    if (seen.score < sure_score_) cover.doubt = Doubt::Kind::kFaint;
    if (seen.judgement.is_uncertain != 0 || seen.judgement.decision == Decision::kClear)
      cover.doubt = Doubt::Kind::kUncertain;
  }
  const auto add_guess = [&](int track, const Box& box) {
    // Where another face is seen in full, this one is not.
    const auto hides = [&](const Box& other) { return intersection_over_union(box, other) > 0.5F; };
    if (!is_between_clear_faces(track) && std::ranges::none_of(found, hides))
      bare.push_back({track, box, Doubt::Kind::kUnseen});
  };
  for (const TrackBox& seen : window_[now_].faces) {
    if (seen.score == 0) add_guess(seen.track, seen.box);
  }
  for (const int track : unseen) {
    if (const std::optional<Box> box = guess(track)) add_guess(track, *box);
  }
  for (const Cover& cover : bare)
    plan.covers.push_back({cover.track, with_margin_among(cover.box, clear), cover.doubt});
  return plan;
}

std::set<int> RedactionPlan::tracks_that_change() {
  std::set<int> tracks;
  while (advance()) {
    for (const TrackBox& seen : window_[now_].faces) {
      if (seen.score > 0 && !tracks.contains(seen.track) && may_turn_into_someone_else(seen))
        tracks.insert(seen.track);
    }
  }
  return tracks;
}

bool RedactionPlan::advance() {
  if (++now_ > memory_) {
    window_.pop_front();
    --now_;
  }
  while (std::ssize(window_) <= now_ + memory_) {
    std::optional<FrameBoxes> frame = log_.next();
    if (!frame) break;
    window_.push_back(std::move(*frame));
  }
  return now_ < std::ssize(window_);
}

std::pair<int, int> RedactionPlan::frames_within(int distance) const {
  int first = now_;
  int end = now_ + 1;
  while (first > std::max(now_ - distance, 0) && !window_[first].cut) --first;
  while (end <= now_ + distance && end < std::ssize(window_) && !window_[end].cut) ++end;
  return {first, end};
}

RedactionPlan::Neighbor RedactionPlan::nearest(int track, int direction) const {
  const auto [first, end] = frames_within(reach_);
  for (int at = now_ + direction; at >= first && at < end; at += direction) {
    if (const TrackBox* seen = detection_of(track, window_[at])) return {seen, std::abs(at - now_)};
  }
  return {};
}

bool RedactionPlan::is_between_clear_faces(int track) const {
  const auto [first, end] = frames_within(close_);
  const auto has_clear_face = [&](const FrameBoxes& frame) {
    const TrackBox* seen = detection_of(track, frame);
    return seen != nullptr && seen->judgement.decision == Decision::kClear && seen->ambiguous == 0;
  };
  return !always_covered_.contains(track) &&
         std::any_of(window_.begin() + first, window_.begin() + now_, has_clear_face) &&
         std::any_of(window_.begin() + now_ + 1, window_.begin() + end, has_clear_face);
}

/// Among the many frames of a stranger, a few pass any test by chance.
bool RedactionPlan::is_mostly_clear(int track) const {
  int balance = 0;
  for (auto [at, end] = frames_within(close_); at < end; ++at) {
    if (const TrackBox* seen = detection_of(track, window_[at]))
      balance += seen->judgement.decision == Decision::kClear ? 1 : -1;
  }
  return balance > 0;
}

/// In a dissolve or a wipe, a face passes for one person while much of another still shows. That other is
/// then seen before or after: in the same track, or at the same place and never beside it. The change is over
/// only when the evidence has levelled off.
bool RedactionPlan::may_turn_into_someone_else(const TrackBox& seen) const {
  constexpr float kSamePlace = 0.3F;
  constexpr float kLevel = 0.05F;
  std::map<int, std::vector<int>> suspects;  // How many frames away each one was judged to need a cover.
  std::set<int> companions;
  float best_evidence = -INFINITY;
  for (auto [at, end] = frames_within(memory_); at < end; ++at) {
    const TrackBox* own = detection_of(seen.track, window_[at]);
    if (own != nullptr) best_evidence = std::max(best_evidence, own->judgement.evidence);
    for (const TrackBox& other : window_[at].faces) {
      if (other.score == 0) continue;
      if (own != nullptr && other.track != seen.track) companions.insert(other.track);
      if (other.judgement.decision != Decision::kCover || other.ambiguous != 0) continue;
      if (other.track != seen.track && intersection_over_union(other.box, seen.box) <= kSamePlace) continue;
      suspects[other.track].push_back(std::abs(at - now_));
    }
  }
  const bool has_levelled_off = seen.judgement.evidence > std::max(best_evidence - kLevel, 0.F);
  return std::ranges::any_of(suspects, [&](const auto& suspect) {
    const auto& [track, distances] = suspect;
    // A frame or two may only be of a face that is half hidden.
    if (companions.contains(track) || std::ssize(distances) < close_) return false;
    return std::ranges::min(distances) <= 2 * close_ || !has_levelled_off;
  });
}

bool RedactionPlan::may_stay_clear(const TrackBox& seen) const {
  const Decision decision = seen.judgement.decision;
  return decision != Decision::kCover && seen.ambiguous == 0 && !always_covered_.contains(seen.track) &&
         (decision == Decision::kClear || is_between_clear_faces(seen.track)) &&
         is_mostly_clear(seen.track) && !may_turn_into_someone_else(seen);
}

std::optional<Box> RedactionPlan::guess(int track) const {
  constexpr float kGrowthInAFrame = 0.02F;
  const Neighbor before = nearest(track, -1);
  const Neighbor after = nearest(track, 1);
  if (before.seen != nullptr && after.seen != nullptr) {
    const float share =
        static_cast<float>(before.distance) / static_cast<float>(before.distance + after.distance);
    return blend(before.seen->box, after.seen->box, share);
  }
  const Neighbor only = before.seen != nullptr ? before : after;
  // A faint face is as likely to be none, and is carried less far.
  if (only.seen == nullptr || (only.seen->score < sure_score_ && only.distance > reach_ / 3))
    return std::nullopt;
  const float growth = kGrowthInAFrame * static_cast<float>(only.distance) * only.seen->box.height;
  return grown(only.seen->box, growth, growth);
}

}  // namespace mien::track
