#pragma once

#include "base/frame.h"

namespace mien::track {

/// Finds where one scene gives way to another.
class ShotDetector {
 public:
  /// Takes 8-bit frames in order. The first frame is never a cut.
  bool is_cut(const Frame& frame);

 private:
  Size size_;
  std::vector<float> last_;  // A thumbnail.
  float usual_change_ = 0;
};

}  // namespace mien::track
