#pragma once

#include "embed/device_matrix.h"
#include "embed/features.h"
#include "embed/matching.h"

namespace mien::embed {

/// What training learns: a linear map for each part of the features.
struct Projection {
  Layout layout;
  int outputs = 0;                 ///< For each part.
  std::vector<float> mean;         ///< [parts][inputs]
  std::vector<float> basis;        ///< [parts][outputs][inputs]
  std::vector<float> eigenvalues;  ///< [outputs], for eigenfaces.
  float gain = 1;                  ///< Multiplies every weight.

  int dimensions() const { return layout.parts * outputs; }
};

/// A projection on one device. Threads may share it.
class Projector {
 public:
  /// With `normalises`, a result has unit length, and all its parts have equal lengths.
  Projector(compute::Queue& queue, const Projection& projection, bool normalises);

  /// Writes [faces][dimensions], and overwrites `features`.
  void apply(compute::Queue& queue, const compute::Matrix& features, compute::Address embeddings) const;

 private:
  DeviceMatrix mean_;
  DeviceMatrix basis_;
  int parts_;
  float gain_;
  bool normalises_;
};

}  // namespace mien::embed
