#pragma once

#include "classify/learner.h"
#include "embed/projection.h"

namespace mien::classify {

inline constexpr int kMaxUnits = 1024;  ///< In a layer, and so also labels.

/// A trained classifier. docs/classifiers.md describes its file.
struct AttributeModel {
  std::vector<std::string> labels;
  View view;
  std::string detector;     ///< The name of the one that it was trained with; empty if that was a file.
  std::string embedder;     ///< For embeddings: the name or path of theirs.
  std::string fingerprint;  ///< Likewise.
  compute::Layers layers;
  embed::Projection first;   ///< The first layer's weights.
  std::vector<float> upper;  ///< See compute::Layers.
};

std::vector<std::uint8_t> encode_model(const AttributeModel& model);

/// An error gives the cause alone, and the caller adds the name.
AttributeModel decode_model(std::span<const std::uint8_t> bytes);

}  // namespace mien::classify
