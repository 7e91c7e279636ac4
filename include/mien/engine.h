#pragma once

#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "mien/export.h"
#include "mien/face.h"
#include "mien/options.h"
#include "mien/picture.h"

namespace mien {

struct Comparison {
  float similarity = 0;  ///< Higher is closer, at most 1.
  bool same = false;     ///< Whether it reaches the threshold.
  float threshold = 0;   ///< The one that was given, or else the default for these two faces.
};

/// With neither option, the threshold is the embedder's own for pairs.
struct CompareOptions {
  std::optional<float> threshold;  ///< The similarity that the same person must reach.
  /// In place of `threshold`: the share of pairs of strangers that may count as the same, such as 1e-4.
  std::optional<double> false_accept;
};

/// One side of a comparison. A picture, a face and an embedding each convert to it.
struct Probe {
  // NOLINTBEGIN(google-explicit-constructor)
  /// The picture's dominant face, or the one that overlaps `place` best.
  Probe(Picture source, std::optional<Box> place = {}) : picture(std::move(source)), box(place) {}
  /// A face with an embedding from the same embedder. Nothing is detected or embedded again.
  Probe(Face embedded) : face(std::move(embedded)) {}
  Probe(std::vector<float> embedding) { face.embedding = std::move(embedding); }
  // NOLINTEND(google-explicit-constructor)

  std::optional<Picture> picture;
  std::optional<Box> box;
  Face face;  ///< If there is no picture.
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
  /// Also throws if a box meets no face, or an embedding cannot be one of this engine's embedder.
  Comparison compare(const Probe& a, const Probe& b, const CompareOptions& options = {}) const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace mien
