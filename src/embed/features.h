#pragma once

// From a face in a picture to the numbers that a trained model projects.

#include <array>
#include <optional>

#include "compute/subspace.h"
#include "mien/training.h"

namespace mien::embed {

/// The grey picture that a face is brought into.
struct Frame {
  static constexpr int kMaxPixels = 128 * 128;

  Size size;
  /// Where the eyes go. Without these, or for a face without eyes, the face's box is stretched over the
  /// frame.
  std::optional<std::array<Point, 2>> eyes;
};

/// Brow to chin and cheek to cheek, in the size that the Gabor filters take.
Frame eye_frame();

/// `size`, shrunk in proportion if it has more pixels than that.
Size shrunk_to(Size size, int most_pixels);

Transform picture_from_frame(const Face& face, const Frame& frame);

/// A face's features are `parts` vectors of `inputs` values, each with a projection of its own.
struct Layout {
  int parts = 1;
  int inputs = 0;

  int features() const { return parts * inputs; }
};

Layout layout_of(TrainingMethod method, const Frame& frame);

/// For eigenfaces, the min-max normalised faces, in their own place. For Gabor, patches of unit length, in
/// `room`.
compute::Matrix extract_features(compute::Queue& queue, TrainingMethod method, const compute::Matrix& faces,
                                 compute::Address room);

}  // namespace mien::embed
