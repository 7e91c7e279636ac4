#pragma once

#include <algorithm>
#include <functional>

namespace mien::cpu {

/// Runs `work(0)` to `work(parts - 1)` on the threads of the caller's arena, with denormal numbers read as
/// zero. A part goes to the same thread each time where it can, which keeps its rows in that core's cache.
void for_each_part(int parts, const std::function<void(int)>& work);

/// Runs `work(phase, part, thread)` for `threads` parts of each phase, and starts a phase only when the one
/// before is done. The threads spin between phases, which costs far less than scheduling them again. Each
/// does its own part, and steals those of threads that are busy elsewhere. `thread` is below `threads`.
void for_each_phase(int phases, int threads, const std::function<void(int, int, int)>& work);

/// Where part `part` of `parts` starts, among `total` items.
inline int part_start(int total, int part, int parts) { return static_cast<int>(1LL * total * part / parts); }

/// Calls `work(begin, end)` on a share of `total` items for each thread.
template <typename Work>
void split(int total, int threads, const Work& work) {
  const int parts = std::clamp(total, 1, threads);
  const auto run_part = [&](int part) {
    work(part_start(total, part, parts), part_start(total, part + 1, parts));
  };
  for_each_part(parts, std::cref(run_part));
}

}  // namespace mien::cpu
