#pragma once

// From the faces that were seen to what must be covered.

#include <deque>
#include <set>

#include "base/process.h"
#include "mien/blur.h"

namespace mien::track {

/// The decision for one face in one frame.
enum class Decision : std::int32_t {
  kCover,      ///< It is someone who must be covered.
  kUndecided,  ///< It is covered, unless the frames around it show that it need not be.
  kClear,      ///< It is surely someone who may stay clear.
};

struct Judgement {
  Decision decision = Decision::kCover;
  std::int32_t is_uncertain = 0;  ///< Whether a cover on it is worth checking.
  float evidence = 0;             ///< Its similarity to the people who may stay clear, if any are named.
};

struct TrackBox {
  int track = 0;
  Box box;
  float score = 0;  ///< The detector's; 0 if only the filter has the face, and then the rest is unset.
  std::int32_t ambiguous = 0;  ///< Whether it may be another track's face.
  Judgement judgement;
  float similarity = 0;
  std::int64_t person = 0;  ///< Who it is by this frame alone; 0 for a stranger.
};

struct FrameBoxes {
  bool cut = false;  ///< Whether a new shot starts with this frame.
  std::vector<TrackBox> faces;
};

/// Frames in a file without a name, so that memory does not grow with a video's length.
class TrackLog {
 public:
  explicit TrackLog(UniqueFd file) : file_(std::move(file)) {}

  void append(const FrameBoxes& frame);
  /// In order from the first; empty after the last.
  std::optional<FrameBoxes> next();
  void rewind() { read_ = 0; }

 private:
  UniqueFd file_;
  std::int64_t read_ = 0;
};

struct Cover {
  int track = 0;
  Box box;
  std::optional<Doubt::Kind> doubt;
};

struct FramePlan {
  std::vector<Cover> covers;
  std::vector<TrackBox> left_clear;
};

/// Fills a track's gaps, and extends it both ways in time within its scene. A face stays clear only by the
/// decisions for its own frame and its close neighbours.
class RedactionPlan {
 public:
  /// `reach` is in frames. A face under `sure_score` is in doubt.
  RedactionPlan(TrackLog& log, int reach, float sure_score, const std::set<int>& always_covered);

  /// How many frames past the next one the log must hold, unless it is complete.
  static int lookahead(int reach) { return 3 * reach; }

  /// For the next frame; empty after the last.
  std::optional<FramePlan> next();

  /// Instead of `next`: the tracks whose face, at any time, turns into one that must be covered.
  std::set<int> tracks_that_change();

 private:
  struct Neighbor {
    const TrackBox* seen = nullptr;
    int distance = 0;
  };

  bool advance();
  /// The frames within `distance` of this one and in its scene, as a range of the window.
  std::pair<int, int> frames_within(int distance) const;
  /// A track's nearest detection, backward or forward.
  Neighbor nearest(int track, int direction) const;
  std::optional<Box> guess(int track) const;
  bool is_between_clear_faces(int track) const;
  bool is_mostly_clear(int track) const;
  bool may_turn_into_someone_else(const TrackBox& seen) const;
  bool may_stay_clear(const TrackBox& seen) const;

  TrackLog& log_;
  int reach_;
  int close_ = reach_ / 3;          // The frames either way that count as close neighbours.
  int memory_ = lookahead(reach_);  // The frames either way in which a change of person shows.
  float sure_score_;
  const std::set<int>& always_covered_;
  std::deque<FrameBoxes> window_;
  int now_ = -1;  // Within the window.
};

/// With room for hair, ears and chin, and for the box's own error.
Box with_margin(const Box& face);

}  // namespace mien::track
