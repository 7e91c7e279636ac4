#pragma once

// From the faces that were seen to what must be covered.

#include "mien/blur.h"
#include "redact/exceptions.h"
#include "redact/trails.h"

namespace mien::redact {

struct Cover {
  int track = 0;
  Box box;                ///< With its margin, in whole pixels.
  Box face;               ///< Without it.
  bool is_clear = false;  ///< Whether an exception leaves the face clear, so that this is not painted.
  float merit = 0;        ///< How well the frame shows the face; 0 if it was not detected.
};

/// A reason to look at one place in one frame.
struct Risk {
  Doubt::Kind kind = Doubt::Kind::kUnseen;
  int track = 0;
  Box box;
  float risk = 0;
};

struct FramePlan {
  std::int64_t frame = 0;
  double time = 0;
  std::vector<Cover> covers;  ///< At most one for a track.
  std::vector<TrackBox> left_clear;
  std::vector<Risk> risks;
};

/// Judges each track by its detections up to some seconds ahead. It fills a face's gaps, and extends it both
/// ways in time within its scene.
class CoverPlanner {
 public:
  CoverPlanner(TrackLog& log, const PlannerOptions& options, const std::set<int>& always_covered);

  /// How many frames past the next one the log must hold, unless it is complete.
  static int lookahead(const PlannerOptions& options) { return options.longest_gap() + 2 * options.reach; }

  /// For the next frame; empty after the last.
  std::optional<FramePlan> next();

  /// Instead of `next`: the tracks whose face, at any time, turns into one that must be covered.
  std::set<int> tracks_that_change();

 private:
  bool advance();
  Exceptions exceptions() const { return {window_, now_, options_.reach, always_covered_}; }
  void plan_detected(const TrackBox& seen, FramePlan& plan) const;
  void plan_undetected(int track, std::span<const Box> detected, FramePlan& plan) const;
  void note_loose_end(int track, FramePlan& plan) const;

  TrackLog& log_;
  PlannerOptions options_;
  const std::set<int>& always_covered_;
  Trails trails_{options_};
  std::deque<FrameBoxes> window_;
  int now_ = -1;  // Within the window.
  std::int64_t frame_ = -1;
};

}  // namespace mien::redact
