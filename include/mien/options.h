#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "mien/session.h"

namespace mien {

enum class Precision {
  kAuto,  ///< The fastest arithmetic whose outputs stay within 1e-2 of float32, relative.
  kFloat32,
};

/// A choice of models, with the thresholds that suit them.
enum class Preset {
  kFast,      ///< MobileFaceNet, aligned by the detector's landmarks.
  kAccurate,  ///< Espressif's embedder, aligned by the face mesh. Blurring adds a second detector.
};

/// Where and how networks run.
struct DeviceOptions {
  /// auto, cpu, cuda, cuda:N, gles or reference. `auto` takes a CUDA GPU for jobs large enough to repay
  /// starting it; any other device works or throws the reason.
  std::string device = "auto";
  int threads = 0;  ///< CPU threads; 0 is one for each core.
  Precision precision = Precision::kAuto;
  int max_batch = 0;  ///< The most photos that are computed together; 0 leaves it to the device.
  /// For a service: a GPU's JPEG decoder, which takes a second to start, is used for small jobs too.
  bool long_running = false;
};

/// Receives news for a person to read, such as that a model is being downloaded.
using NoticeSink = std::function<void(const std::string&)>;

struct EngineOptions {
  DeviceOptions compute;
  /// yunet, centerface, yunet+centerface, haar, lbp, none (the picture is the face), a network or a cascade
  /// file. Empty: the gallery's own, or else the one that the embedder was trained with, or else yunet.
  std::string detector;
  /// mobilefacenet, an ONNX file or a file from `train_embedder`. Empty: the gallery's own, or else
  /// mobilefacenet.
  std::string embedder;
  /// The folder that holds the default models. Empty: $MIEN_MODELS, or else the user's cache,
  /// into which they are downloaded on first use.
  std::filesystem::path models;
  /// Detections below this confidence are dropped. Left as it is, it means 0.45 for SCRFD and 0.35 for
  /// CenterFace.
  float min_score = 0.6F;
  /// Faces smaller than this many pixels are not wanted. With 0, the jobs that name people search a large
  /// photo from coarse to fine, and miss many faces under 32 pixels; 1 searches it in full.
  int min_face = 0;
  bool any_rotation = false;  ///< Also finds faces that lie on their side or upside down, as in scans.
  double scale_step = 1.1;    ///< For a cascade: the ratio of one window size to the last, from 1.01 to 4.
  int min_neighbors = 3;      ///< For a cascade: a face needs more windows than this.
  NoticeSink notice;
  /// Files from `train_attribute`, which label every face. An `Engine` with no detector named takes theirs.
  std::vector<std::filesystem::path> attributes;
  /// The pixels that a detector or embedder network wants, as ORDER:MEAN:DEVIATION. ORDER is rgb or bgr, and
  /// the others are one number or three, in that order, for pixels of 0 to 255: "bgr:104,117,123:1". Empty:
  /// the gallery's own, or else those of the network's family.
  std::string detector_input;
  std::string embedder_input;
  bool force = false;              ///< Lets an output replace a photo or video that has a camera's metadata.
  std::optional<Session> session;  ///< One to share with other objects. It takes the place of `compute`.
  /// Empty: the gallery's own, or else $MIEN_PRESET, or else kFast. A `detector` or `embedder` replaces its
  /// own.
  std::optional<Preset> preset;
  bool mesh = false;      ///< Gives every face its `mesh`.
  bool liveness = false;  ///< Gives every face its `liveness`.
  /// A file from `evaluate`, with the thresholds for this embedder. Empty: the gallery's own, or else
  /// built-in ones.
  std::filesystem::path thresholds;
  bool crops = false;  ///< Gives every face from `detect`, `embed` and `identify` its `crop`.
  /// Makes a `min_score` of 0.6 hold for every detector, as any other value does.
  bool min_score_is_stated = false;
};

}  // namespace mien
