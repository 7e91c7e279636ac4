#pragma once

#include <chrono>

namespace mien::bench {

/// The clock of Python's time.monotonic, by which energy.py finds a loop among its samples.
inline double monotonic_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace mien::bench
