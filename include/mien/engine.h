#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "mien/export.h"
#include "mien/face.h"
#include "mien/options.h"
#include "mien/picture.h"

namespace mien {

struct Comparison {
  float similarity = 0;  ///< Higher is closer, at most 1.
  bool same = false;     ///< Whether it reaches the threshold.
};

/// Finds and describes faces. Models are loaded when first needed. Any number of threads may share an engine.
///
/// The forms that take one picture throw when it cannot be read. The forms that take many decode, detect
/// and embed in batches, in bounded memory, and report a bad picture in its `Photo`.
class MIEN_API Engine {
 public:
  explicit Engine(const EngineOptions& options = {});

  std::vector<Face> detect(const Picture& picture) const;
  void detect(std::span<const Picture> pictures, const PhotoSink& sink) const;

  /// As `detect`, with each face's embedding.
  std::vector<Face> embed(const Picture& picture) const;
  void embed(std::span<const Picture> pictures, const PhotoSink& sink) const;

  /// Compares the dominant faces of two pictures, by default at the embedder's threshold for pairs,
  /// raised if both faces are of low quality, or one has hardly any features.
  /// Throws if either has no face.
  Comparison compare(const Picture& a, const Picture& b, std::optional<float> threshold = {}) const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace mien
