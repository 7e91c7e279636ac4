#pragma once

#include <chrono>

namespace mien::bench {

/// The same clock as Python's time.monotonic, so that energy.py can match a loop to its power samples.
inline double monotonic_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace mien::bench
