#include "redact/plan.h"

#include <utility>

#include "base/error.h"
#include "redact/boxes.h"

namespace mien::redact {

std::int64_t count_frames(const RedactionPlan& plan) {
  return plan.times.empty() ? std::ssize(plan.sources) : std::ssize(plan.times);
}

const RedactionPlan::Source& source_of(const RedactionPlan& plan, std::int64_t frame) {
  if (frame < 0 || frame >= count_frames(plan))
    fail(kNotFound, "there is no frame {}; the last is {}", frame, count_frames(plan) - 1);
  return plan.sources[plan.times.empty() ? frame : 0];
}

const RedactionPlan::Place* place_in(const RedactionPlan::Track& track, std::int64_t frame) {
  if (frame < track.places.front().frame || frame > track.places.back().frame) return nullptr;
  const auto place = std::ranges::lower_bound(track.places, frame, {}, &RedactionPlan::Place::frame);
  return place->frame == frame ? &*place : nullptr;
}

std::vector<Area> areas_in(const RedactionPlan& plan, std::int64_t frame) {
  std::vector<Area> areas;
  for (const RedactionPlan::Track& track : plan.tracks) {
    if (const RedactionPlan::Place* place = place_in(track, frame))
      areas.push_back({track.id, place->box, place->is_clear || !track.is_covered, track.is_drawn});
  }
  return areas;
}

Box painted_box(const Area& area, const RedactionPlan::Look& look) {
  constexpr float kForAnEllipse = 0.06F;
  const float share =
      area.is_drawn ? 0 : look.margin + (look.shape == CoverShape::kEllipse ? kForAnEllipse : 0);
  return grown(area.box, share * area.box.width, share * area.box.height);
}

bool shows_by_mistake(const Box& face, std::span<const Area> areas, const RedactionPlan::Look& look) {
  constexpr float kMostly = 0.6F;
  return std::ranges::none_of(areas, [&](const Area& area) {
    return share_within(face, area.is_clear ? area.box : painted_box(area, look)) >= kMostly;
  });
}

const RedactionPlan::Track& find_track(const RedactionPlan& plan, int id) {
  const auto track = std::ranges::lower_bound(plan.tracks, id, {}, &RedactionPlan::Track::id);
  if (track == plan.tracks.end() || track->id != id) fail(kNotFound, "there is no track {}", id);
  return *track;
}

RedactionPlan::Track& find_track(RedactionPlan& plan, int id) {
  return plan.tracks[&find_track(std::as_const(plan), id) - plan.tracks.data()];
}

void settle_best_frame(RedactionPlan::Track& track) {
  if (place_in(track, track.best_frame) == nullptr)
    track.best_frame = track.places[track.places.size() / 2].frame;
}

Box checked_box(const Box& box) {
  constexpr float kFarthest = 1'000'000;
  if (!(box.width > 0 && box.height > 0 && std::abs(box.x) + box.width <= kFarthest &&
        std::abs(box.y) + box.height <= kFarthest))
    fail(
        "the box is {:g},{:g},{:g},{:g}; it must have a positive width and height, and lie within {:.0f} "
        "pixels",
        box.x, box.y, box.width, box.height, kFarthest);
  const Box whole = in_whole_pixels(box);
  return {whole.x, whole.y, std::max(whole.width, 1.F), std::max(whole.height, 1.F)};
}

void check_look(const RedactionPlan::Look& look) {
  constexpr float kLeastMargin = -0.1F;  // A face's own margin is then still positive.
  constexpr float kMostMargin = 2;
  if (!(look.margin >= kLeastMargin && look.margin <= kMostMargin))
    fail("the margin is {:g}; it must be from {:g} to {:g}", look.margin, kLeastMargin, kMostMargin);
}

RedactionPlan::Look look_with(RedactionPlan::Look look, const BlurOptions& blur) {
  if (blur.style_is_stated || blur.style != CoverStyle::kBlur) look.style = blur.style;
  look = {look.style, blur.shape.value_or(look.shape), blur.soft_edge.value_or(look.soft_edge),
          blur.margin.value_or(look.margin)};
  check_look(look);
  return look;
}

}  // namespace mien::redact
