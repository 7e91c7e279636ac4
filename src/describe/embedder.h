#pragma once

#include <span>

#include "base/image.h"
#include "compute/picture_network.h"
#include "compute/scratch.h"

namespace mien::describe {

/// How an embedding network wants its crops, and how its results compare.
struct Convention {
  graph::PixelFormat format;
  float pair_threshold = 0;  ///< The similarity that best tells one person from two.
};

/// Recognises the network by its file or by its first layers.
Convention convention_of(const compute::NetworkSource& source);

/// Equal for two embedders only if their embeddings can be compared: the same weights, crop and pixel format.
std::string fingerprint_of(const compute::NetworkSource& source);

struct FaceInPicture {
  compute::DeviceImage picture;
  Face* face = nullptr;
  Image* crop = nullptr;  ///< Receives the aligned crop, unless null.
};

/// Turns faces into vectors of unit length, on one device. Threads may share it.
class Embedder {
 public:
  Embedder(const compute::NetworkSource& source, const compute::Device& device, Precision precision);

  void embed(compute::Workspace& workspace, std::span<const FaceInPicture> faces) const;

 private:
  void embed_batch(compute::Workspace& workspace, std::span<const FaceInPicture> faces) const;

  compute::PictureNetwork network_;
  std::size_t batch_faces_;
};

}  // namespace mien::describe
