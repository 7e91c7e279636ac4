#include "track/cover_plan.h"

#include <unistd.h>

#include <cmath>
#include <set>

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

void SeenLog::append(const SeenFrame& frame) {
  const Header header = {frame.cut, static_cast<std::uint32_t>(frame.faces.size())};
  about("the list of faces cannot be written", [&] {
    file_.write_all(raw<Header>({&header, 1}));
    file_.write_all(raw<Seen>(frame.faces));
  });
}

std::optional<SeenFrame> SeenLog::next() {
  const auto take = [&](void* target, std::size_t bytes) {
    const ssize_t count = pread(file_.number(), target, bytes, read_);
    read_ += count;
    return static_cast<std::size_t>(count) == bytes;
  };
  Header header{};
  if (!take(&header, sizeof header)) return std::nullopt;
  SeenFrame frame = {header.cut != 0, std::vector<Seen>(header.faces)};
  if (!take(frame.faces.data(), header.faces * sizeof(Seen))) fail("the list of faces cannot be read");
  return frame;
}

Box with_margin(const Box& face) {
  // A face in profile has a narrow box, and its head does not.
  const float side = std::max(face.width, face.height);
  return grown(face, std::max(0.25F * face.width, 0.62F * side - face.width / 2) + 2, 0.22F * side + 2);
}

CoverPlan::CoverPlan(SeenLog& log, int reach, float sure_score, std::function<Verdict(int)> verdict)
    : log_(log), reach_(reach), sure_score_(sure_score), verdict_(std::move(verdict)) {}

std::optional<std::vector<Cover>> CoverPlan::next() {
  if (++now_ > reach_) {
    window_.pop_front();
    --now_;
  }
  while (std::ssize(window_) <= now_ + reach_) {
    std::optional<SeenFrame> frame = log_.next();
    if (!frame) break;
    window_.push_back(std::move(*frame));
  }
  if (now_ >= std::ssize(window_)) return std::nullopt;

  std::set<int> unseen;
  for (const SeenFrame& frame : window_) {
    for (const Seen& seen : frame.faces) unseen.insert(seen.track);
  }
  std::vector<Box> clear;
  for (const Seen& seen : window_[now_].faces) {
    if (seen.score >= sure_score_ && seen.contested == 0 && verdict_(seen.track) == Verdict::kClear)
      clear.push_back(seen.box);
  }
  std::vector<Cover> covers;
  std::vector<Box> found;
  for (const Seen& seen : window_[now_].faces) {
    if (seen.score == 0) continue;
    unseen.erase(seen.track);
    found.push_back(seen.box);
    const Verdict verdict = verdict_(seen.track);
    if (verdict == Verdict::kClear && seen.contested == 0) continue;
    Cover& cover = covers.emplace_back(Cover{seen.track, with_margin_among(seen.box, clear)});
    if (seen.score < sure_score_) cover.doubt = Doubt::Kind::kFaint;
    if (verdict != Verdict::kCover) cover.doubt = Doubt::Kind::kUncertain;
  }
  const auto add_guess = [&](int track, const Box& box) {
    // Where another face is seen in full, this one is not.
    const auto hides = [&](const Box& other) { return intersection_over_union(box, other) > 0.5F; };
    if (verdict_(track) != Verdict::kClear && std::ranges::none_of(found, hides))
      covers.push_back({track, with_margin_among(box, clear), Doubt::Kind::kUnseen});
  };
  for (const Seen& seen : window_[now_].faces) {
    if (seen.score == 0) add_guess(seen.track, seen.box);
  }
  for (const int track : unseen) {
    if (const std::optional<Box> box = guess(track)) add_guess(track, *box);
  }
  return covers;
}

CoverPlan::Neighbor CoverPlan::nearest(int track, int direction) const {
  for (int at = now_ + direction; at >= 0 && at < std::ssize(window_); at += direction) {
    if (window_[direction > 0 ? at : at + 1].cut) break;
    for (const Seen& seen : window_[at].faces) {
      if (seen.track == track && seen.score > 0) return {&seen, std::abs(at - now_)};
    }
  }
  return {};
}

std::optional<Box> CoverPlan::guess(int track) const {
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
