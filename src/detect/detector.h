#pragma once

#include <memory>
#include <span>
#include <vector>

#include "compute/picture_network.h"
#include "compute/scratch.h"
#include "mien/face.h"

namespace mien::detect {

struct DetectorOptions {
  float min_score = 0.6F;
  int min_face = 0;  ///< In pixels, on the longer side of the box.
};

/// One way to find faces, on one device. Threads may share it.
class Detector {
 public:
  virtual ~Detector() = default;

  /// The faces of each picture, highest score first. They do not depend on the other pictures.
  virtual std::vector<std::vector<Face>> detect(compute::Workspace& workspace,
                                                std::span<const compute::DeviceImage> pictures) const = 0;
};

/// The picture is the face.
std::unique_ptr<Detector> make_whole_picture_detector();

/// A network of the YuNet or SCRFD family, told apart by their outputs.
std::unique_ptr<Detector> make_network_detector(const compute::NetworkSource& source,
                                                const compute::Device& device, Precision precision,
                                                const DetectorOptions& options);

}  // namespace mien::detect
