#pragma once

#include <stop_token>

#include "base/error.h"

namespace mien {

/// The token of this thread's innermost StopScope.
inline std::stop_token& thread_stop_token() {
  thread_local std::stop_token token;
  return token;
}

/// Call this in loops whose length grows with a picture's size.
inline void throw_if_stopped() {
  if (thread_stop_token().stop_requested()) fail("the work was stopped");
}

}  // namespace mien
