#include "redact/doubts.h"

#include "redact/boxes.h"

namespace mien::redact {
namespace {

constexpr float kLeastRisk = 0.05F;

bool is_beside(const Box& a, const Box& b) {
  return overlap_area(grown(a, a.width / 2, a.height / 2), b) > 0;
}

void set_times(Moment& moment, std::span<const double> times) {
  if (times.empty()) return;
  moment.start = times[moment.first_frame];
  moment.end = times[moment.last_frame];
}

}  // namespace

void DoubtList::add(std::int64_t frame, const Risk& risk, int longest_gap) {
  if (risk.risk < kLeastRisk) return;
  std::erase_if(
      open_, [&](const Open& open) { return frame - doubts_[open.doubt].moment.last_frame > longest_gap; });
  auto open = std::ranges::find_if(open_, [&](const Open& each) {
    const Doubt& doubt = doubts_[each.doubt];
    return doubt.kind == risk.kind && doubt.moment.last_frame < frame && is_beside(each.box, risk.box);
  });
  if (open == open_.end()) {
    open = open_.insert(open, {doubts_.size()});
    doubts_.push_back({risk.kind, risk.track, {frame}});
  }
  open->box = risk.box;
  Doubt& doubt = doubts_[open->doubt];
  doubt.moment.last_frame = frame;
  if (risk.risk > doubt.risk)
    doubt = {risk.kind, risk.track, doubt.moment, risk.risk, frame, in_whole_pixels(risk.box)};
}

std::vector<Doubt> DoubtList::all(std::span<const double> times) const {
  std::vector<Doubt> doubts = doubts_;
  std::ranges::stable_sort(doubts, std::greater(), &Doubt::risk);
  for (Doubt& doubt : doubts) set_times(doubt.moment, times);
  return doubts;
}

std::vector<Doubt> DoubtList::shortlist(std::span<const double> times) const {
  constexpr double kSecondsForAMoment = 5;
  constexpr std::int64_t kLeastMoments = 5;
  constexpr double kSameMomentSeconds = 1;
  const std::int64_t frames = std::max<std::int64_t>((std::ssize(times) - 1) / 10, 1);
  const std::int64_t moments = std::min(
      std::max(static_cast<std::int64_t>(std::min((times.back() - times.front()) / kSecondsForAMoment, 1e9)),
               kLeastMoments),
      frames);
  const std::int64_t length = frames / moments;
  std::vector<Doubt> list;
  for (Doubt doubt : all(times)) {
    if (std::ssize(list) == moments) break;
    // Whoever looks at the riskier one sees this one too.
    const auto shows_it = [&](const Doubt& riskier) {
      if (doubt.kind == Doubt::Kind::kFaint && riskier.kind == doubt.kind && doubt.track != 0 &&
          riskier.track == doubt.track)
        return true;
      return std::abs(times[riskier.frame] - times[doubt.frame]) < kSameMomentSeconds &&
             is_beside(riskier.box, doubt.box);
    };
    if (std::ranges::any_of(list, shows_it)) continue;
    Moment& moment = doubt.moment;
    moment.first_frame =
        std::max(moment.first_frame, std::min(doubt.frame - length / 2, moment.last_frame - length + 1));
    moment.last_frame = std::min(moment.last_frame, moment.first_frame + length - 1);
    set_times(moment, times);
    list.push_back(doubt);
  }
  return list;
}

}  // namespace mien::redact
