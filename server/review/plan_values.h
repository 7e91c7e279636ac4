#pragma once

// A plan as the editor's API gives it. Only `frame_value` has the tracks' boxes, since an hour has millions.

#include <array>

#include "http/message.h"
#include "mien/review.h"

namespace mien::server {

// In the order of their enums.
inline constexpr std::array<std::string_view, 3> kStyleNames = {"blur", "pixelate", "fill"};
inline constexpr std::array<std::string_view, 2> kShapeNames = {"box", "ellipse"};

/// What no edit changes: the video and its frames' times, or the photos.
Value source_value(const RedactionPlan& plan, double pixel_aspect);
/// The look, the tracks with their spans, and the moments to check.
Members plan_members(const RedactionPlan& plan);
/// The boxes in one frame. Throws a Refusal if there is no such frame.
Value frame_value(const RedactionPlan& plan, std::int64_t frame);
Value doubt_value(const Doubt& doubt);

}  // namespace mien::server
