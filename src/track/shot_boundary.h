#pragma once

#include "compute/particles.h"

namespace mien::track {

/// Finds where one scene gives way to another.
class ShotDetector {
 public:
  /// Takes the frames in order. The first is never a cut.
  bool is_cut(const compute::LumaGrid& grid, Size frame);

 private:
  Size size_;
  std::vector<float> last_;  // A thumbnail.
  float usual_change_ = 0;
};

}  // namespace mien::track
