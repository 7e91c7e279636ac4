#include "review/plan_values.h"

#include <algorithm>

namespace mien::server {
namespace {

using Place = RedactionPlan::Place;
using Track = RedactionPlan::Track;

/// Consecutive frames in which a track is covered, or clear.
struct Span {
  std::int64_t first = 0;
  std::int64_t last = 0;
  bool is_covered = true;
};

bool is_covered(const Track& track, const Place& place) { return track.is_covered && !place.is_clear; }

/// Null if the track has no box in that frame.
const Place* place_in(const Track& track, std::int64_t frame) {
  const auto place = std::ranges::lower_bound(track.places, frame, {}, &Place::frame);
  return place != track.places.end() && place->frame == frame ? &*place : nullptr;
}

std::vector<Span> spans_of(const Track& track) {
  std::vector<Span> spans;
  for (const Place& place : track.places) {
    const bool covered = is_covered(track, place);
    if (spans.empty() || spans.back().last != place.frame - 1 || spans.back().is_covered != covered)
      spans.push_back({place.frame, place.frame, covered});
    spans.back().last = place.frame;
  }
  return spans;
}

Value box_value(const Box& box) {
  return Value::array(std::array{box.x, box.y, box.width, box.height},
                      [](float pixels) { return Value::rounded(pixels, 0); });
}

Value span_value(const Span& span) {
  return Value::object({{"first", Value::integer(span.first)},
                        {"last", Value::integer(span.last)},
                        {"covered", Value::boolean(span.is_covered)}});
}

Value track_value(const Track& track) {
  const Place* best = place_in(track, track.best_frame);
  return Value::object({{"id", Value::integer(track.id)},
                        {"drawn", Value::boolean(track.is_drawn)},
                        {"best_frame", Value::integer(track.best_frame)},
                        {"best_box", box_value(best != nullptr ? best->box : Box())},
                        {"spans", Value::array(spans_of(track), span_value)}});
}

Value look_value(const RedactionPlan::Look& look) {
  return Value::object({{"style", Value::text(kStyleNames.at(static_cast<std::size_t>(look.style)))},
                        {"shape", Value::text(kShapeNames.at(static_cast<std::size_t>(look.shape)))},
                        {"soft_edge", Value::boolean(look.soft_edge)},
                        {"margin", Value::exact(look.margin)}});
}

}  // namespace

Value source_value(const RedactionPlan& plan, double pixel_aspect) {
  constexpr int kTimeDecimals = 3;
  const auto file_value = [](const RedactionPlan::Source& source) {
    return Value::object({{"name", Value::text(source.name)},
                          {"width", Value::integer(source.width)},
                          {"height", Value::integer(source.height)}});
  };
  return Value::object(
      {{"files", Value::array(plan.sources, file_value)},
       {"pixel_aspect", Value::rounded(pixel_aspect, 6)},
       {"times", Value::array(plan.times, [](double time) { return Value::rounded(time, kTimeDecimals); })}});
}

Members plan_members(const RedactionPlan& plan) {
  return {{"look", look_value(plan.look)},
          {"tracks", Value::array(plan.tracks, track_value)},
          {"moments", Value::array(plan.doubts, doubt_value)}};
}

Value frame_value(const RedactionPlan& plan, std::int64_t frame) {
  const std::int64_t frames = plan.times.empty() ? std::ssize(plan.sources) : std::ssize(plan.times);
  if (frame >= frames) refuse(404, "there is no frame {}; the last is {}", frame, frames - 1);
  std::vector<Members> boxes;
  for (const Track& track : plan.tracks) {
    if (const Place* place = place_in(track, frame)) {
      boxes.push_back({{"track", Value::integer(track.id)},
                       {"box", box_value(place->box)},
                       {"covered", Value::boolean(is_covered(track, *place))},
                       {"drawn", Value::boolean(track.is_drawn)}});
    }
  }
  return Value::object({{"boxes", Value::array(boxes, Value::object)}});
}

Value doubt_value(const Doubt& doubt) {
  constexpr std::array kKindNames = {"unseen", "faint", "uncertain", "visible"};
  return Value::object({{"doubt", Value::text(kKindNames.at(static_cast<std::size_t>(doubt.kind)))},
                        {"track", Value::id_or_null(doubt.track)},
                        {"risk", Value::rounded(doubt.risk, 2)},
                        {"frame", Value::integer(doubt.frame)},
                        {"first_frame", Value::integer(doubt.moment.first_frame)},
                        {"last_frame", Value::integer(doubt.moment.last_frame)},
                        {"box", box_value(doubt.box)}});
}

}  // namespace mien::server
