#pragma once

// What the first pass over a video has seen in each frame.

#include <cmath>
#include <optional>
#include <vector>

#include "base/geometry.h"
#include "base/process.h"

namespace mien::redact {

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
  float mesh = NAN;  ///< The face mesh's logit, if it has looked at the face.
  float similarity = 0;
  std::int64_t person = 0;  ///< Who it is by this frame alone; 0 for a stranger.
};

struct FrameBoxes {
  bool cut = false;  ///< Whether a new shot starts with this frame.
  std::vector<TrackBox> faces;
  Transform motion;  ///< The camera's, from the frame before.
  double time = 0;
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

}  // namespace mien::redact
