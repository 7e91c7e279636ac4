#pragma once

#include "backends/cuda/runtime.h"
#include "compute/perceptron.h"

namespace mien::cuda {

inline constexpr int kStepsInABlock = 32;

/// Grid x is the job. For inference, grid y strides over its blocks of steps.
struct Passes {
  const compute::Pass* passes = nullptr;
  bool learns = false;
  float* rooms = nullptr;  ///< Scratch for each thread block, unless that is in shared memory.
  int room_floats = 0;
};
Kernel<Passes> pass_kernel(bool shared_rooms);

/// The scratch that a thread block needs, besides the first layer's weights.
inline int room_floats_for(const compute::Layers& layers) {
  return kStepsInABlock * layers.pitch(0) + 2 * layers.start(layers.count) + 2 * layers.upper_floats();
}

}  // namespace mien::cuda
