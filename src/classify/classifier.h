#pragma once

#include "classify/model.h"

namespace mien::classify {

/// A model on one device. Threads may share it.
class Classifier {
 public:
  /// `model` must outlive it.
  Classifier(std::string name, const AttributeModel& model, const compute::Device& device);

  /// Appends an attribute to each face.
  void classify(compute::Workspace& workspace, std::span<const embed::FaceInPicture> faces) const;

 private:
  /// Computes the result from the first layer's sums, on the host. The later layers are too small to be worth
  /// running on a device.
  Attribute decide(std::span<const float> sums) const;

  std::string name_;
  const AttributeModel& model_;
  embed::Projector first_;
};

}  // namespace mien::classify
