#pragma once

#include "classify/learner.h"
#include "embed/projection.h"

namespace mien::classify {

inline constexpr int kMaxUnits = 1024;  ///< The most units in a layer, and so also the most labels.

/// A trained classifier. docs/classifiers.md describes its file.
struct AttributeModel {
  std::vector<std::string> labels;
  View view;
  std::string detector;     ///< The detector used in training; empty if that was a file.
  std::string embedder;     ///< For embedding input: the embedder's name or path.
  std::string fingerprint;  ///< For embedding input: the embedder's fingerprint.
  compute::Layers layers;
  embed::Projection first;   ///< The first layer's weights.
  std::vector<float> upper;  ///< See compute::Layers.
};

std::vector<std::uint8_t> encode_model(const AttributeModel& model);

/// Errors omit the file's name; the caller adds it.
AttributeModel decode_model(std::span<const std::uint8_t> bytes);

}  // namespace mien::classify
