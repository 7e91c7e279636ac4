#pragma once

#include <csetjmp>

namespace mien::media {

/// Runs calls into a C library that reports errors by a longjmp to `target`, and says whether they finished.
/// The jump skips destructors, so no local of `calls` may have one.
template <typename Calls>
[[nodiscard]] bool finishes(std::jmp_buf& target, const Calls& calls) {
  if (setjmp(target) != 0) return false;
  calls();
  return true;
}

}  // namespace mien::media
