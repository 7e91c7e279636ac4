// Layer normalisation. A team of threads reads a pixel's channels three times: for their mean, for their
// variance and to write them. Only the first reading misses the cache, so memory bounds it.

#include "backends/cuda/network/attention_kernels.h"
#include "backends/cuda/network/operand.cuh"
#include "backends/cuda/reduce.cuh"

namespace mien::cuda {
namespace {

constexpr int kTeam = LayerNormStep::kTeam;

template <typename T>
__global__ void __launch_bounds__(kThreads) layer_norm(const LayerNormStep step) {
  constexpr int kRun = sizeof(uint4) / sizeof(T);
  struct Run {
    T values[kRun];
  };
  const int block = step.backwards ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
  const int pixel = block * (kThreads / kTeam) + threadIdx.x / kTeam;
  const int first = threadIdx.x % kTeam * kRun;
  const int end = pixel < step.pixels ? step.pitch : 0;
  const auto for_each_run = [&](const auto& visit) {
#pragma unroll 3
    for (int channel = first; channel < end; channel += kTeam * kRun) {
      const int place = pixel * step.pitch + channel;
      visit(load_whole<Run>(static_cast<const T*>(step.in) + place), step.channels - channel, place);
    }
  };
  const auto mean_of = [&](const auto& term) {
    float sum = 0;
    for_each_run([&](const Run& run, int real, int /*place*/) {
#pragma unroll
      for (int i = 0; i < kRun; ++i) sum += i < real ? term(static_cast<float>(run.values[i])) : 0;
    });
    return warp_sum<kTeam>(sum) / step.channels;
  };
  await_previous_kernel();

  const float mean = mean_of([](float value) { return value; });
  const float factor =
      rsqrtf(mean_of([&](float value) { return (value - mean) * (value - mean); }) + step.epsilon);
  for_each_run([&](Run run, int real, int place) {
#pragma unroll
    for (int i = 0; i < kRun; ++i)
      run.values[i] = i < real ? (static_cast<float>(run.values[i]) - mean) * factor : 0.F;
    store_whole(run, static_cast<T*>(step.out) + place);
  });
}

}  // namespace

Kernel<LayerNormStep> layer_norm_kernel(Type type) {
  return {type == Type::kHalf ? layer_norm<__half> : layer_norm<float>};
}

}  // namespace mien::cuda
