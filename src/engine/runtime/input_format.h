#pragma once

#include <optional>
#include <string_view>

#include "graph/lower.h"

namespace mien::engine {

/// Reads `EngineOptions::detector_input` or `embedder_input`; nothing if it is empty. `role` is for errors.
std::optional<graph::PixelFormat> read_input_format(std::string_view text, std::string_view role);

}  // namespace mien::engine
