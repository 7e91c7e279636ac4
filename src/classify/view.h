#pragma once

// What a classifier sees of a face.

#include <string>

#include "compute/scratch.h"
#include "embed/embedder.h"
#include "mien/attributes.h"

namespace mien::classify {

struct View {
  static constexpr int kMaxInputs = 1 << 20;

  AttributeInput input = AttributeInput::kFace;
  Size size;  ///< An embedding is one row.
  bool plain =
      false;  ///< Grey levels stay as they are, from 0 to 255. Otherwise they are min-max normalised.

  int inputs() const { return size.width * size.height; }
  bool has_pixels() const { return input != AttributeInput::kEmbedding; }

  /// What the first layer's starting weights are multiplied by, and its rate by the square. It makes any
  /// input weigh as much as a picture of 32x30 with values from 0 to 1, for which the paper's rates are
  /// right.
  float gain() const;
};

/// The inputs for some faces, in the workspace's inputs.
compute::Matrix look_at(compute::Workspace& workspace, const View& view,
                        std::span<const embed::FaceInPicture> faces);

/// Copies of a picture that are shifted by a 32nd of its width, each way. Its edge repeats.
inline constexpr int kShifts = 4;
std::vector<float> shifted(std::span<const float> picture, Size size, int which);

}  // namespace mien::classify
