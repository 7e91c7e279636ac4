#pragma once

#include <filesystem>
#include <span>

#include "mien/export.h"
#include "mien/face.h"
#include "mien/gallery.h"
#include "mien/options.h"

namespace mien {

enum class TrainingMethod {
  kEigenfaces,
  kGabor,  ///< Gabor filters, then PCA and LDA for each patch of the face.
};

enum class Distance { kL1, kL2 };

struct TrainingOptions {
  TrainingMethod method = TrainingMethod::kEigenfaces;
  /// The most principal components to keep; for Gabor, in each patch. N faces give fewer than N.
  int components = 200;
  Distance distance = Distance::kL1;  ///< For eigenfaces: how faces are matched.
  /// For eigenfaces: where to draw the mean face and the first eigenfaces, as PNG if it ends in .png and as
  /// JPEG otherwise. An empty path skips this.
  std::filesystem::path picture;
};

struct TrainingSummary {
  int people = 0;
  int faces = 0;        ///< The faces trained on, not counting duplicates.
  int dimensions = 0;   ///< Values in an embedding.
  float threshold = 0;  ///< The default for comparing two faces. A gallery's threshold rises with its size.
};

/// Trains an embedder on the portraits' dominant faces, and writes a model file for
/// `EngineOptions::embedder`. `sink` is called for each portrait; one with an error is skipped. Throws if
/// fewer than two people remain.
MIEN_API TrainingSummary train_embedder(std::span<const Portrait> portraits,
                                        const std::filesystem::path& model,
                                        const TrainingOptions& training = {},
                                        const EngineOptions& options = {}, const PhotoSink& sink = {});

}  // namespace mien
