#pragma once

// The face pipeline, for photos and for video frames: detect, and then a list of stages.

#include <functional>
#include <memory>

#include "detect/detector.h"
#include "embed/embedder.h"

namespace mien::analysis {

/// The faces of some pictures on a device.
struct FaceBatch {
  std::vector<embed::FaceInPicture> faces;
  std::vector<std::span<Face>> by_picture;  ///< The same faces.

  /// `crops` is empty, or receives each face's aligned crop when it is embedded.
  void add(const compute::DeviceImage& picture, std::span<Face> found, std::span<Image> crops = {}) {
    by_picture.push_back(found);
    for (std::size_t i = 0; i < found.size(); ++i)
      faces.push_back({picture, &found[i], crops.empty() ? nullptr : &crops[i]});
  }
};

/// Adds something to every face of a batch, such as an embedding, a label or a name. It is prepared for one
/// device, and threads may share it. Callers whose stages are the same objects can share a batch.
using FaceStage = std::shared_ptr<const std::function<void(compute::Workspace&, const FaceBatch&)>>;

template <typename Work>
FaceStage make_stage(Work work) {
  return std::make_shared<FaceStage::element_type>(std::move(work));
}

struct FaceAnalyzer {
  std::shared_ptr<const detect::Detector> detector;
  FaceStage embed;                ///< May be null, as may `identify`.
  std::vector<FaceStage> labels;  ///< Pose, classifiers, and any other network that looks at one face.
  FaceStage identify;

  /// Runs every stage, in that order.
  void describe(compute::Workspace& workspace, const FaceBatch& batch) const {
    if (embed) (*embed)(workspace, batch);
    for (const FaceStage& label : labels) (*label)(workspace, batch);
    if (identify) (*identify)(workspace, batch);
  }

  bool operator==(const FaceAnalyzer&) const = default;
};

}  // namespace mien::analysis
