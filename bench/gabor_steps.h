#pragma once

// Recognition by Gabor + PCA-LDA, step by step, with a made-up model and gallery.

#include "compute/gabor.h"
#include "embed/projection.h"

namespace mien::bench {

inline constexpr Size kFace = {92, 112};
inline constexpr int kPixels = kFace.width * kFace.height;

/// The inputs of recognition, on the host.
struct GaborInputs {
  static constexpr int kOutputs = 64;
  static constexpr int kDimensions = kOutputs * compute::gabor::kPatches;

  /// `faces` holds grey pictures of kFace.
  explicit GaborInputs(std::span<const std::uint8_t> faces)
      : count(static_cast<int>(faces.size() / kPixels)) {
    for (const std::uint8_t grey : faces) pictures.insert(pictures.end(), kRgb, grey);
  }

  /// The time does not depend on a model's values.
  static std::vector<float> any_values(int size) {
    std::vector<float> values(size);
    for (int i = 0; i < size; ++i) values[i] = std::sin(static_cast<float>(i)) / 100;
    return values;
  }

  int count;
  std::vector<std::uint8_t> pictures;
  std::vector<float> gallery = any_values(200 * kDimensions);
  embed::Projection projection = {{compute::gabor::kPatches, compute::gabor::kPatchFeatures},
                                  kOutputs,
                                  any_values(compute::gabor::kFeatures),
                                  any_values(compute::gabor::kFeatures* kOutputs)};
};

/// Each step reads the result of the one before. The inputs must outlive them.
class GaborSteps {
 public:
  GaborSteps(compute::Queue& queue, const GaborInputs& inputs) : queue_(queue), inputs_(inputs) {
    const Face whole = {.box = {0, 0, kFace.width, kFace.height}};
    const Transform picture_from_face = embed::picture_from_frame(whole, {compute::gabor::kFace});
    for (std::size_t at = 0; at < inputs.pictures.size(); at += compute::bytes_of(kFace))
      jobs_.push_back({{{pictures_.get(), at}, kFace}, picture_from_face});
  }

  void upload() { queue_.upload(std::as_bytes(std::span(inputs_.pictures)), {pictures_.get()}); }
  void sample() { queue_.subspace().sample(jobs_, compute::gabor::kFace, faces_.values); }
  void extract() { extract_features(queue_, TrainingMethod::kGabor, faces_, features_.values); }
  void project() { projector_.apply(queue_, features_, embeddings_.values); }
  void search() { queue_.search(gallery_, embeddings_, 5); }

 private:
  compute::Queue& queue_;
  const GaborInputs& inputs_;
  compute::Buffer pictures_ = queue_.allocate(inputs_.pictures.size());
  std::vector<compute::WarpJob> jobs_;
  embed::DeviceMatrix faces_{queue_, inputs_.count, compute::gabor::kPixels};
  embed::DeviceMatrix features_{queue_, inputs_.count, compute::gabor::kFeatures};
  embed::DeviceMatrix embeddings_{queue_, inputs_.count, GaborInputs::kDimensions};
  embed::DeviceMatrix gallery_{queue_, inputs_.gallery, GaborInputs::kDimensions};
  embed::Projector projector_{queue_, inputs_.projection, /*normalises=*/true};
};

}  // namespace mien::bench
