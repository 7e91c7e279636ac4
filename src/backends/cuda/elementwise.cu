// Steps over views of any layout and type, in float arithmetic.

#include "backends/cuda/operand.cuh"

namespace mien::cuda {
namespace {

/// As places_at for at most two axes, with one division.
__device__ graph::Places places_in_plane(const graph::Walk& walk, unsigned index) {
  const int row = index / walk.lengths[0];
  const int column = index - row * walk.lengths[0];
  const auto place = [&](int i) {
    return walk.offsets[i] + column * walk.strides[0][i] + row * walk.strides[1][i];
  };
  return {place(0), place(1), place(2)};
}

__global__ void elementwise(const __grid_constant__ ElementwiseSteps steps) {
  const ElementwiseSteps::Step& step = steps.steps[blockIdx.z];
  const int sample = blockIdx.y;
  await_previous_kernel();
  for (int index = thread_index(); index < step.walk.count; index += gridDim.x * kThreads) {
    const graph::Places at =
        step.walk.axes <= 2 ? places_in_plane(step.walk, index) : places_at(step.walk, index);
    const float a = read(step.a, sample, at.a);
    const float b = step.op >= graph::Op::kAdd ? read(step.b, sample, at.b) : a;
    write(step.out, sample, at.out, graph::clamp(apply(step.op, a, b), step.bounds));
  }
}

__global__ void reduce(const __grid_constant__ ReduceStep step) {
  const int index = blockIdx.x * kWarps + threadIdx.x / kWarpSize;
  await_previous_kernel();
  if (index >= step.results.count) return;
  const bool sums = step.op == graph::Op::kAdd;
  const auto merge = [&](float a, float b) { return sums ? a + b : fmaxf(a, b); };
  const graph::Places at = places_at(step.results, index);
  float result = sums ? 0 : -INFINITY;
  for (int term = threadIdx.x % kWarpSize; term < step.terms.count; term += kWarpSize) {
    result = merge(result, read(step.in, blockIdx.y, at.a + places_at(step.terms, term).a));
  }
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    result = merge(result, __shfl_xor_sync(kWholeWarp, result, distance));
  }
  if (threadIdx.x % kWarpSize == 0) write(step.out, blockIdx.y, at.out, result);
}

__global__ void clear(const ClearStep step) {
  await_previous_kernel();
  if (thread_index() < step.elements) write(step.out, 0, thread_index(), 0);
}

}  // namespace

Kernel<ElementwiseSteps> elementwise_kernel() { return {elementwise}; }
Kernel<ReduceStep> reduce_kernel() { return {reduce}; }
Kernel<ClearStep> clear_kernel() { return {clear}; }

}  // namespace mien::cuda
