#pragma once

// Counter-based random numbers: any thread on any device can draw any of them, and gets the same bits.

#include <cstdint>

#include "base/portable.h"

namespace mien {

/// Number `counter` of the stream `seed`: a Weyl sequence through Stafford's mixer, as in SplitMix64.
MIEN_PORTABLE std::uint64_t random_bits(std::uint64_t seed, std::uint64_t counter) {
  const auto mix = [](std::uint64_t bits) {
    bits = (bits ^ bits >> 30U) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27U) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31U;
  };
  return mix(mix(seed) + (counter + 1) * 0x9E3779B97F4A7C15U);
}

/// Uniform in [0, 1).
MIEN_PORTABLE float random_unit(std::uint64_t seed, std::uint64_t counter) {
  return static_cast<float>(random_bits(seed, counter) >> 40U) * 0x1p-24F;
}

/// Uniform in [-1, 1).
MIEN_PORTABLE float random_signed(std::uint64_t seed, std::uint64_t counter) {
  return 2 * random_unit(seed, counter) - 1;
}

}  // namespace mien
