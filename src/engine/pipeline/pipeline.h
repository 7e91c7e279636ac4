#pragma once

#include <functional>
#include <map>

#include "classify/classifier.h"
#include "detect/detector.h"
#include "embed/embedder.h"
#include "engine/pipeline/item.h"
#include "engine/runtime/runtime.h"
#include "mien/picture.h"

namespace mien::engine {

enum class Goal {
  kDetect,
  kEmbed,
  kPortrait,  ///< Keep and embed only the dominant face.
  kCollect,   ///< Embed every face, and keep its crop.
  kExample,   ///< Keep only the dominant face, for Job::extend to train on.
};

struct Job {
  std::size_t count = 0;
  std::function<const Picture&(std::size_t)> picture;
  Goal goal = Goal::kDetect;
  /// Optional further work on a computed batch. It runs in parallel with other batches.
  std::function<void(Backend&, compute::Workspace&, std::span<Item>)> extend;
  /// Receives every item, one call at a time and in input order.
  std::function<void(std::span<Item>)> deliver;
  bool reads_images = true;  ///< Whether `extend` needs Item::image, which rules out decoding on the device.
  /// Optional work on each item's `file`, in parallel and away from the device.
  std::function<void(Item&)> finish;
  bool for_display = false;  ///< As in media::DecodeOptions, for copies that take the place of the originals.
};

/// decode -> detect -> align -> embed -> classify. Each thread decodes a few pictures and then computes them
/// as one batch, so one thread's decoding overlaps another's computing, and memory does not grow with the
/// number of pictures.
class Pipeline {
 public:
  static constexpr double kCoreSecondsForAPixel = 40e-9;  ///< Of detection.

  /// Fills in the default embedder. `device`, if given, takes the place of the one that the options name.
  explicit Pipeline(EngineOptions options, std::shared_ptr<compute::Device> device = {});

  const EngineOptions& options() const { return options_; }
  const embed::EmbedderModel& embedder();
  /// The one asked for, or else the one that the embedder was trained with, or else the default.
  std::string detector();
  /// Unless a detector was chosen, takes the one that the attribute models were trained with.
  void inherit_detector_from_attributes();
  void notice(const std::string& news) const;

  void run(const Job& job);
  /// Runs `work`, which would take one CPU core so long, with all the threads on a device that can train.
  void train(double core_seconds, Precision precision, const std::function<void(compute::Queue&)>& work);

  // The stages, for work that is no batch of pictures.
  Runtime& runtime() { return runtime_; }

  const embed::Embedder& embedder_on(const Backend& backend);
  std::span<const classify::Classifier> classifiers_on(const Backend& backend);
  bool embeds(Goal goal) const;

 private:
  class Run;

  bool defers_jpegs(const Job& job, const Backend& backend, double pixels);
  const detect::Detector& detector_on(const Backend& backend);

  EngineOptions options_;
  Runtime runtime_;
  std::vector<classify::AttributeModel> attributes_;
  std::recursive_mutex mutex_;
  std::once_flag told_of_jpegs_;
  std::unique_ptr<embed::EmbedderModel> embedder_model_;
  std::map<const Backend*, std::unique_ptr<detect::Detector>> detectors_;
  std::map<const Backend*, std::unique_ptr<embed::Embedder>> embedders_;
  std::map<const Backend*, std::vector<classify::Classifier>> classifiers_;
};

/// A job that hands the photos of `pictures` to `sink`.
Job photo_job(std::span<const Picture> pictures, Goal goal, const PhotoSink& sink);
/// Likewise, for work that looks at the faces alone.
Job face_job(std::span<const Picture> pictures, Goal goal, const PhotoSink& sink);

/// Runs a batch call on one picture, and throws its error.
std::vector<Face> faces_of_one(const Picture& picture,
                               const std::function<void(std::span<const Picture>, const PhotoSink&)>& call);

}  // namespace mien::engine
