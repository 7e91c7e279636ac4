#pragma once

// Questions to a plan, and the checks of its parts.

#include "base/image.h"
#include "mien/review.h"

namespace mien::redact {

inline constexpr int kMaxTrackId = 1'000'000'000;

/// A box in one frame, as it is painted.
struct Area {
  int track = 0;
  Box box;
  bool is_clear = false;  ///< Whether it is left clear on purpose.
  bool is_drawn = false;
};

/// Each photo counts as a frame.
std::int64_t count_frames(const RedactionPlan& plan);
const RedactionPlan::Source& source_of(const RedactionPlan& plan, std::int64_t frame);

/// Null if the track has no box in that frame.
const RedactionPlan::Place* place_in(const RedactionPlan::Track& track, std::int64_t frame);
std::vector<Area> areas_in(const RedactionPlan& plan, std::int64_t frame);

/// The area's box with the look's margin. An ellipse is larger, so that it still holds the face's corners.
Box painted_box(const Area& area, const RedactionPlan::Look& look);
/// Whether a face that was found among these areas shows by mistake: it is neither mostly covered nor left
/// clear.
bool shows_by_mistake(const Box& face, std::span<const Area> areas, const RedactionPlan::Look& look);

/// Throws if there is none.
const RedactionPlan::Track& find_track(const RedactionPlan& plan, int id);
RedactionPlan::Track& find_track(RedactionPlan& plan, int id);

/// Moves the best frame to the track's middle if it has no box there.
void settle_best_frame(RedactionPlan::Track& track);

/// In whole pixels. Throws if it is empty, or far larger than any picture.
Box checked_box(const Box& box);
void check_look(const RedactionPlan::Look& look);
/// `look`, with what the options state in its place. Throws if that is out of range.
RedactionPlan::Look look_with(RedactionPlan::Look look, const BlurOptions& blur);

}  // namespace mien::redact
