#include "embed/features.h"

#include <algorithm>

#include "compute/gabor.h"

namespace mien::embed {

namespace gabor = compute::gabor;

Frame eye_frame() { return {gabor::kFace, {{Point{16.5F, 29}, Point{46.5F, 29}}}}; }

Size shrunk_to(Size size, int most_pixels) {
  const double factor = std::min(1., std::sqrt(1. * most_pixels / size.width / size.height));
  const auto shrunk = [&](int side) { return std::clamp(static_cast<int>(side * factor), 1, most_pixels); };
  return {shrunk(size.width), shrunk(size.height)};
}

Transform picture_from_frame(const Face& face, const Frame& frame) {
  if (frame.eyes && face.landmarks.size() >= 2)
    return fit_similarity(std::span(face.landmarks).first(2), *frame.eyes).inverse();
  const float across = face.box.width / static_cast<float>(frame.size.width);
  const float down = face.box.height / static_cast<float>(frame.size.height);
  return {across, 0, face.box.x + (across - 1) / 2, 0, down, face.box.y + (down - 1) / 2};
}

Layout layout_of(TrainingMethod method, const Frame& frame) {
  if (method == TrainingMethod::kGabor) return {gabor::kPatches, gabor::kPatchFeatures};
  return {1, frame.size.width * frame.size.height};
}

compute::Matrix extract_features(compute::Queue& queue, TrainingMethod method, const compute::Matrix& faces,
                                 compute::Address room) {
  if (method == TrainingMethod::kEigenfaces) {
    queue.subspace().minmax_normalise(faces);
    return faces;
  }
  queue.subspace().gabor_features(faces, room);
  queue.subspace().normalise({room, faces.count * gabor::kPatches, gabor::kPatchFeatures});
  return {room, faces.count, gabor::kFeatures};
}

}  // namespace mien::embed
