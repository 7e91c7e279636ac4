#pragma once

// The input of a classifier, and its preprocessing.

#include <string>

#include "compute/scratch.h"
#include "embed/embedder.h"
#include "mien/attributes.h"

namespace mien::classify {

struct View {
  static constexpr int kMaxInputs = 1 << 20;

  AttributeInput input = AttributeInput::kFace;
  Size size;           ///< An embedding is one row.
  bool plain = false;  ///< Keeps grey levels from 0 to 255. Otherwise they are min-max normalised.

  int inputs() const { return size.width * size.height; }
  bool has_pixels() const { return input != AttributeInput::kEmbedding; }

  /// The factor for the first layer's initial weights; its learning rate is multiplied by the square. It
  /// makes any input act like a 32x30 picture with values from 0 to 1, which the paper's learning rates were
  /// chosen for.
  float gain() const;
};

/// Preprocesses faces into network inputs, in `workspace.inputs`.
compute::Matrix look_at(compute::Workspace& workspace, const View& view,
                        std::span<const embed::FaceInPicture> faces);

/// Data augmentation: copies of a picture shifted by 1/32 of its width in each direction, with the edge
/// repeated.
inline constexpr int kShifts = 4;
std::vector<float> shifted(std::span<const float> picture, Size size, int which);

}  // namespace mien::classify
