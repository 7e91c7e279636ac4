#pragma once

#include <string>

#include "embed/projection.h"

namespace mien::embed {

/// A trained embedder. docs/training.md describes its file.
struct SubspaceModel {
  TrainingMethod method = TrainingMethod::kEigenfaces;
  std::string detector;  ///< The detector used in training; empty if that was a file.
  Frame frame;
  Projection projection;
  Matching matching;
};

std::vector<std::uint8_t> encode_model(const SubspaceModel& model);

/// Errors omit the file's name; the caller adds it.
SubspaceModel decode_model(std::span<const std::uint8_t> bytes);

}  // namespace mien::embed
