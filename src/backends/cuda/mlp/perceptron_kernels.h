#pragma once

#include "backends/cuda/runtime.h"
#include "compute/perceptron.h"

namespace mien::cuda {

inline constexpr int kStepsInABlock = 32;

/// Grid x is the job. For inference, grid y strides over its blocks of steps.
struct MlpJobs {
  const compute::MlpJob* jobs = nullptr;
  bool trains = false;
  float* scratch = nullptr;  ///< Scratch for each thread block, unless that is in shared memory.
  int scratch_floats = 0;
};
Kernel<MlpJobs> mlp_kernel(bool shared_scratch);

/// The scratch that a thread block needs, besides the first layer's weights.
inline int scratch_floats_for(const compute::Layers& layers) {
  return kStepsInABlock * layers.pitch(0) + 2 * layers.start(layers.count) + 2 * layers.upper_floats();
}

}  // namespace mien::cuda
