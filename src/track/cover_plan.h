#pragma once

// From the faces that were seen to what must be covered.

#include <deque>
#include <functional>

#include "base/process.h"
#include "mien/blur.h"

namespace mien::track {

struct Seen {
  int track = 0;
  Box box;
  float score = 0;             ///< The detector's; 0 if only the filter has the face.
  std::int32_t contested = 0;  ///< Whether it may be another track's face.
};

struct SeenFrame {
  bool cut = false;  ///< From the frame before.
  std::vector<Seen> faces;
};

/// Frames in a file without a name, so that memory does not grow with a video's length.
class SeenLog {
 public:
  explicit SeenLog(Descriptor file) : file_(std::move(file)) {}

  void append(const SeenFrame& frame);
  /// In order from the first; empty after the last.
  std::optional<SeenFrame> next();

 private:
  Descriptor file_;
  std::int64_t read_ = 0;
};

enum class Verdict { kClear, kCover, kCoverInDoubt };

struct Cover {
  int track = 0;
  Box box;
  std::optional<Doubt::Kind> doubt;
};

/// Fills a track's gaps, and extends it both ways in time within its scene.
class CoverPlan {
 public:
  /// `reach` is in frames. A face under `sure_score` is in doubt.
  CoverPlan(SeenLog& log, int reach, float sure_score, std::function<Verdict(int track)> verdict);

  /// For the next frame; empty after the last.
  std::optional<std::vector<Cover>> next();

 private:
  struct Neighbor {
    const Seen* seen = nullptr;
    int distance = 0;
  };

  /// A track's nearest detection, backward or forward.
  Neighbor nearest(int track, int direction) const;
  std::optional<Box> guess(int track) const;

  SeenLog& log_;
  int reach_;
  float sure_score_;
  std::function<Verdict(int)> verdict_;
  std::deque<SeenFrame> window_;
  int now_ = -1;  // Within the window.
};

/// With room for hair, ears and chin, and for the box's own error.
Box with_margin(const Box& face);

}  // namespace mien::track
