#pragma once

#include <optional>

#include "compute/scratch.h"

namespace mien::analysis {

/// Stretches or shrinks a picture on a device, and brings its faces back. By default it does nothing.
class Scaling {
 public:
  Scaling() = default;
  /// A pixel of the result covers so many of the source's. Nothing is done if both are within 2% of 1.
  Scaling(float across, float down);
  /// Makes pixels square, by a stretch of at most 4. `aspect` is their width over their height.
  static Scaling to_square_pixels(float aspect);

  /// The source itself, or else a picture in `room`.
  compute::DeviceImage apply(compute::Queue& queue, const compute::DeviceImage& source,
                             compute::Scratch& room) const;
  void move_to_source(Face& face) const;
  void move_to_result(Face& face) const;

 private:
  std::optional<Transform> source_from_result_;
};

}  // namespace mien::analysis
