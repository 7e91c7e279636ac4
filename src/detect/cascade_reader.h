#pragma once

#include <span>

#include "compute/cascade.h"

namespace mien::detect {

inline constexpr std::size_t kMaxCascadeBytes = 64 << 20;

/// Whether a file is XML, and so not a network.
bool looks_like_cascade(std::span<const std::uint8_t> bytes);

/// Reads a cascade file of OpenCV 2.4 or later: Haar, tilted or LBP features, in stumps or trees.
compute::Cascade read_cascade(std::span<const std::uint8_t> bytes);

}  // namespace mien::detect
