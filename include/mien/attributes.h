#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mien/export.h"
#include "mien/face.h"
#include "mien/gallery.h"
#include "mien/options.h"

namespace mien {

/// What a classifier sees.
enum class AttributeInput {
  kPicture,    ///< The whole picture, in grey.
  kFace,       ///< The aligned face, in grey.
  kEmbedding,  ///< The face's embedding.
};

/// What `tune` chooses.
struct AttributeSettings {
  std::vector<int> hidden = {100};  ///< The units of one or two hidden layers.
  float learning_rate = 0.3F;
  float momentum = 0.3F;
  bool shifts =
      false;  ///< Whether to also train on four copies of each picture, shifted by 1/32 of its width.
};

struct AttributeOptions {
  AttributeInput input = AttributeInput::kFace;
  /// What pictures or faces are resampled to. 0: 32x32 for faces, and the pictures' commonest size.
  int width = 0;
  int height = 0;
  int epochs = 100;
  std::uint64_t seed = 0;

  // Each of these that is empty takes its value from AttributeSettings, or is tuned.
  std::optional<std::vector<int>> hidden;
  std::optional<float> learning_rate;
  std::optional<float> momentum;
  std::optional<bool> shifts;
  bool tune = false;  ///< By cross-validation on the training pictures alone.

  /// The textbook rule: grey levels from 0 to 1 as they are, and one rate for every weight at any size.
  bool plain = false;

  // Where to draw, as PNG if the name ends in .png and as JPEG otherwise. Empty: nowhere.
  std::filesystem::path curve;    ///< Each set's accuracy after each epoch.
  std::filesystem::path picture;  ///< The first hidden units' weights.

  /// Hears of the epochs that are done, tuning's included.
  std::function<void(int done, int total)> progress;
};

/// How a network did on one set of pictures.
struct Evaluation {
  int faces = 0;
  std::vector<float> accuracy;              ///< After each epoch, from 0 to 1.
  std::vector<float> error;                 ///< Likewise: the mean of the outputs' summed squared errors.
  std::vector<std::vector<int>> confusion;  ///< In the end: [true label][given label]
};

struct AttributeSummary {
  std::vector<std::string> labels;
  AttributeSettings settings;
  Evaluation training;
  std::vector<Evaluation> tests;
};

/// Learns to give each portrait's name, as a label, to its dominant face. Writes a file that
/// `EngineOptions::attributes` takes. Each of `tests` is evaluated after every epoch, and never learnt from.
///
/// `sink` hears of each portrait, numbered on through the tests; one with an error is left out. Throws if
/// fewer than two labels remain or training diverges, and then leaves any old model as it was.
MIEN_API AttributeSummary train_attribute(std::span<const Portrait> portraits,
                                          std::span<const std::vector<Portrait>> tests,
                                          const std::filesystem::path& model,
                                          const AttributeOptions& training = {},
                                          const EngineOptions& options = {}, const PhotoSink& sink = {});

}  // namespace mien
