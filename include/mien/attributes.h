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

/// The input of a classifier.
enum class AttributeInput {
  kPicture,    ///< The whole picture, in grey.
  kFace,       ///< The aligned face, in grey.
  kEmbedding,  ///< The face's embedding.
};

/// The hyperparameters that `tune` chooses.
struct AttributeSettings {
  std::vector<int> hidden = {100};  ///< The number of units in each of one or two hidden layers.
  float learning_rate = 0.3F;
  float momentum = 0.3F;
  /// Whether to also train on four copies of each picture, shifted by 1/32 of its width.
  bool shifts = false;
};

struct AttributeOptions {
  AttributeInput input = AttributeInput::kFace;
  /// The size that pictures or faces are resampled to. 0 means 32x32 for faces, and the most common size for
  /// pictures.
  int width = 0;
  int height = 0;
  int epochs = 100;
  std::uint64_t seed = 0;

  // Any of these that is empty takes its default from AttributeSettings, or is tuned if `tune` is set.
  std::optional<std::vector<int>> hidden;
  std::optional<float> learning_rate;
  std::optional<float> momentum;
  std::optional<bool> shifts;
  bool tune = false;  ///< Chooses settings by cross-validation, on the training pictures only.

  /// Textbook backpropagation: grey levels from 0 to 1 without normalisation, and one learning rate for all
  /// weights, whatever the input size.
  bool plain = false;

  // Files for plots: PNG if the name ends in .png, and JPEG otherwise. An empty path skips the plot.
  std::filesystem::path curve;    ///< Each set's accuracy after each epoch.
  std::filesystem::path picture;  ///< The first hidden units' weights.

  /// Called as epochs finish. The counts include the epochs of tuning.
  std::function<void(int done, int total)> progress;
};

/// How a network did on one set of pictures.
struct Evaluation {
  int faces = 0;
  std::vector<float> accuracy;  ///< After each epoch, from 0 to 1.
  std::vector<float> error;     ///< After each epoch: the mean of the outputs' summed squared errors.
  std::vector<std::vector<int>> confusion;  ///< After the last epoch: [true label][predicted label]
};

struct AttributeSummary {
  std::vector<std::string> labels;
  AttributeSettings settings;
  Evaluation training;
  std::vector<Evaluation> tests;
};

/// Trains a classifier on each portrait's dominant face, with the portrait's name as its label. Writes a
/// model file for `EngineOptions::attributes`. Each of `tests` is evaluated after every epoch, and never
/// trained on.
///
/// `sink` is called for each portrait, and the numbering continues through the test sets. A portrait with an
/// error is skipped. Throws if fewer than two labels remain or training diverges, and then leaves any old
/// model as it was.
MIEN_API AttributeSummary train_attribute(std::span<const Portrait> portraits,
                                          std::span<const std::vector<Portrait>> tests,
                                          const std::filesystem::path& model,
                                          const AttributeOptions& training = {},
                                          const EngineOptions& options = {}, const PhotoSink& sink = {});

}  // namespace mien
