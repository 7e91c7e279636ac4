#pragma once

#include <deque>
#include <map>

#include "mien/video.h"

namespace mien::engine {

/// Every frame's faces, kept small until the video ends. By then each track has its last and best name.
class LateLabels {
 public:
  /// Frames come in order from the first, with none left out.
  void add(std::span<const TrackedFace> faces);
  /// The next frame's faces, with their tracks' last names.
  std::vector<TrackedFace> take();

 private:
  struct Mark {
    Box box;
    std::uint32_t label = 0;
  };

  std::deque<std::uint32_t> counts_;  // Of each frame's marks.
  std::deque<Mark> marks_;
  std::vector<TrackedFace> labels_;  // A track gets another when its text changes.
  std::map<int, std::uint32_t> latest_;
};

}  // namespace mien::engine
