#pragma once

#include "backends/gles/queue_context.h"

namespace mien::gles {

/// Some rows of a picture, which a job reads.
struct Rows {
  compute::DeviceImage picture;
  int first = 0;
  int end = 0;
};

/// Must match picture.glsl.
struct BoundPicture {
  int start = 0;
  Size size;
};

/// The leading `jobs` whose rows fit in one Range, up to `most` of them.
struct BoundPictures {
  BoundPictures(const Gpu& gpu, std::span<const Rows> jobs, int most);

  Range range;
  std::vector<BoundPicture> pictures;
};

// The operations of compute::Queue and compute::SubspaceOperations.

void downsample4(QueueContext& context, const compute::DownsampleJob& job);
void crop(QueueContext& context, std::span<const compute::CropJob> jobs, Size size, compute::Address target);
void warp(QueueContext& context, std::span<const compute::WarpJob> jobs, Size size, compute::Address target);
void sample(QueueContext& context, std::span<const compute::WarpJob> jobs, Size size, compute::Address faces);
std::vector<float> measure_sharpness(QueueContext& context, compute::Address crops, int count, Size size);

}  // namespace mien::gles
