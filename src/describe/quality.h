#pragma once

#include "mien/face.h"

namespace mien::describe {

/// Face::quality, from a face's size, score and landmarks and its crop's sharpness.
float face_quality(const Face& face, float sharpness);

/// How much more similar a face of this quality must be to count as a match. Blurred faces look alike to a
/// network.
inline float margin_for(float quality) {
  const float loss = 1 - quality;
  return loss * (0.4F + 0.2F * loss * loss);
}

}  // namespace mien::describe
