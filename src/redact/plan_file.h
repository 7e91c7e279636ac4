#pragma once

// A plan as JSON. docs/redaction.md describes the format.

#include <string>
#include <string_view>

#include "mien/review.h"

namespace mien::redact {

inline constexpr std::size_t kMaxPlanBytes = std::size_t{512} << 20U;

std::string encode_plan(const RedactionPlan& plan);
/// Throws the cause, without the file's name.
RedactionPlan decode_plan(std::string_view bytes);

}  // namespace mien::redact
