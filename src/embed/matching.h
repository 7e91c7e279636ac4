#pragma once

#include <algorithm>
#include <cmath>

#include "compute/subspace.h"
#include "embed/quality.h"

namespace mien::embed {

/// How an embedder's embeddings compare.
struct Matching {
  /// No default threshold is higher, so that a picture always matches itself.
  static constexpr float kMaxThreshold = 0.99F;

  compute::Metric metric = compute::Metric::kDot;
  float pair_threshold = 0;  ///< The similarity that tells one person from two.
  float rise = 0;            ///< See `threshold`.

  float similarity(std::span<const float> a, std::span<const float> b) const {
    return compute::similarity(metric, a.data(), b.data(), static_cast<int>(a.size()));
  }

  /// The similarity that a face needs by default. Each further face in the gallery is another chance for
  /// a stranger to match, and the best of n chance similarities grows with the root of log n.
  float threshold(std::size_t gallery_faces, float quality = 1) const {
    const double faces = static_cast<double>(std::max<std::size_t>(gallery_faces, 1));
    return std::min(
        pair_threshold + static_cast<float>(rise * std::sqrt(std::log(faces))) + margin_for(quality),
        kMaxThreshold);
  }
};

}  // namespace mien::embed
