#pragma once

// What the protocols' replies have in common.

#include <array>
#include <string_view>
#include <vector>

#include "http/message.h"
#include "mien/engine.h"
#include "mien/gallery.h"

namespace mien::server {

/// The faces of one picture that reach `min_score`, the largest first. Each throws if it cannot be read.
Photo detected_in(const Picture& picture, const Engine& engine, float min_score);
Photo embedded_in(const Picture& picture, const Engine& engine, float min_score);
Photo identified_in(const Picture& picture, const Gallery& gallery, float min_score, int top);

inline constexpr std::array<std::string_view, 4> kMinAndMax = {"x_min", "y_min", "x_max", "y_max"};

/// Adds a box's left, top, right and bottom edges, as whole pixels within the picture.
void add_edges(Members& object, const std::array<std::string_view, 4>& names, const Box& box,
               const Photo& photo);

inline Value score_value(float score) { return Value::rounded_with_point(score, 5); }
inline Value embedding_value(const std::vector<float>& values) { return Value::array(values, Value::exact); }
/// The people's names, each once. They must be sorted.
Value names_value(const std::vector<Match>& people);

}  // namespace mien::server
