#pragma once

// Extracts the features that a trained model projects, from a face in a picture.

#include <array>
#include <optional>

#include "compute/subspace.h"
#include "mien/training.h"

namespace mien::embed {

/// The geometry of the grey crop that a face is aligned to.
struct Frame {
  static constexpr int kMaxPixels = 128 * 128;

  Size size;
  /// The eyes' positions in the crop. Without these, or for a face without eyes, the face's box is stretched
  /// over the crop.
  std::optional<std::array<Point, 2>> eyes;
};

/// Brow to chin and cheek to cheek, in the size that the Gabor filters take.
Frame eye_frame();

/// `size`, shrunk in proportion if it has more than `most_pixels`.
Size shrunk_to(Size size, int most_pixels);

Transform picture_from_frame(const Face& face, const Frame& frame);

/// A face's features are `parts` vectors of `inputs` values, each with a projection of its own.
struct Layout {
  int parts = 1;
  int inputs = 0;

  int features() const { return parts * inputs; }
};

Layout layout_of(TrainingMethod method, const Frame& frame);

/// For eigenfaces, min-max normalises `faces` in place. For Gabor, writes patches of unit length to `room`.
compute::Matrix extract_features(compute::Queue& queue, TrainingMethod method, const compute::Matrix& faces,
                                 compute::Address room);

}  // namespace mien::embed
