#pragma once

// Whether a face that was judged clear really stays so. It does only by the decisions for its own frame and
// its close neighbours.

#include <deque>
#include <set>

#include "redact/track_log.h"

namespace mien::redact {

/// The view from one frame of a window of frames.
class Exceptions {
 public:
  /// The frames either way that it looks at. `reach` is as in PlannerOptions.
  static int memory(int reach) { return 3 * reach; }

  Exceptions(const std::deque<FrameBoxes>& window, int now, int reach, const std::set<int>& always_covered)
      : window_(window),
        now_(now),
        close_(reach / 3),
        memory_(memory(reach)),
        always_covered_(always_covered) {}

  bool may_stay_clear(const TrackBox& seen) const;
  bool is_between_clear_faces(int track) const;
  bool may_turn_into_someone_else(const TrackBox& seen) const;

 private:
  /// The frames within `distance` of this one and in its scene, as a range of the window.
  std::pair<int, int> frames_within(int distance) const;
  bool is_mostly_clear(int track) const;

  const std::deque<FrameBoxes>& window_;
  int now_;
  int close_;  // The frames either way that count as close neighbours.
  int memory_;
  const std::set<int>& always_covered_;
};

}  // namespace mien::redact
