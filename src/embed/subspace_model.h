#pragma once

#include <string>

#include "embed/projection.h"

namespace mien::embed {

/// A trained embedder. docs/training.md describes its file.
struct SubspaceModel {
  TrainingMethod method = TrainingMethod::kEigenfaces;
  std::string detector;  ///< The name of the one that it was trained with; empty if that was a file.
  Frame frame;
  Projection projection;
  Matching matching;
};

std::vector<std::uint8_t> encode_model(const SubspaceModel& model);

/// An error gives the cause alone, and the caller adds the name.
SubspaceModel decode_model(std::span<const std::uint8_t> bytes);

}  // namespace mien::embed
