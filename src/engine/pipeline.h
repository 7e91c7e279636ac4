#pragma once

#include <functional>
#include <map>
#include <optional>

#include "describe/embedder.h"
#include "detect/detector.h"
#include "engine/runtime.h"
#include "mien/picture.h"

namespace mien::engine {

/// One picture on its way through the pipeline.
struct Item {
  Photo photo;
  Image image;        ///< Dropped as soon as its batch is computed.
  bool tied = false;  ///< With Goal::kPortrait: another face was just as dominant.
  Image crop;         ///< With Goal::kPortrait: the aligned crop.
};

enum class Goal {
  kDetect,
  kEmbed,
  kPortrait,  ///< Keep and embed only the dominant face.
};

struct Job {
  std::size_t count = 0;
  std::function<const Picture&(std::size_t)> picture;
  Goal goal = Goal::kDetect;
  /// Optional further work on a computed batch. It runs in parallel with other batches.
  std::function<void(Backend&, compute::Workspace&, std::span<Item>)> extend;
  /// Receives every item, one call at a time and in input order.
  std::function<void(std::span<Item>)> deliver;
};

/// decode -> detect -> align -> embed. Each thread decodes a few pictures and then computes them as one
/// batch, so one thread's decoding overlaps another's computing, and memory does not grow with the number of
/// pictures.
class Pipeline {
 public:
  /// Fills in the default models.
  explicit Pipeline(EngineOptions options);

  const EngineOptions& options() const { return options_; }
  const compute::NetworkSource& embedder_source();

  void run(const Job& job);

 private:
  /// The stages as prepared for one device.
  struct Stages {
    std::unique_ptr<detect::Detector> detector;
    std::unique_ptr<describe::Embedder> embedder;
  };
  class Run;

  const Stages& stages_for(const Backend& backend, Goal goal);

  EngineOptions options_;
  Runtime runtime_;
  std::recursive_mutex mutex_;
  std::optional<compute::NetworkSource> embedder_source_;
  std::map<const Backend*, Stages> stages_;
};

/// A job that hands the photos of `pictures` to `sink`.
Job photo_job(std::span<const Picture> pictures, Goal goal, const PhotoSink& sink);

/// Runs a batch call on one picture, and throws its error.
std::vector<Face> faces_of_one(const Picture& picture,
                               const std::function<void(std::span<const Picture>, const PhotoSink&)>& call);

}  // namespace mien::engine
