// Steps over views of any layout and type, in float arithmetic.

#include "backends/cuda/network/operand.cuh"

namespace mien::cuda {
namespace {

/// Like graph::offsets_at, for at most two axes.
__device__ graph::Offsets offsets_in_plane(const ElementwiseSteps::Step& step, int index) {
  const graph::LoopNest& nest = step.nest;
  const Divisor::Result at = step.by_first_axis.divide(index);
  const auto place = [&](int i) {
    return nest.offsets[i] + at.remainder * nest.strides[0][i] + at.quotient * nest.strides[1][i];
  };
  return {place(0), place(1), place(2)};
}

__device__ __noinline__ float applied(graph::Op op, float a, float b) { return apply(op, a, b); }

__global__ void elementwise(const __grid_constant__ ElementwiseSteps steps) {
  constexpr int kElements = ElementwiseSteps::kThreadElements;
  int own = 0;
  while (blockIdx.x >= steps.steps[own].end_block) ++own;
  const ElementwiseSteps::Step& step = steps.steps[own];
  const int sample = blockIdx.y;
  const int first = (blockIdx.x - step.first_block) * kElements * kThreads + threadIdx.x;
  await_previous_kernel();

  // All the loads come first, so that they overlap.
  int targets[kElements];
  float a[kElements];
  float b[kElements];
#pragma unroll
  for (int i = 0; i < kElements; ++i) {
    const int index = min(first + i * kThreads, step.nest.count - 1);
    const graph::Offsets at =
        step.nest.axes <= 2 ? offsets_in_plane(step, index) : offsets_at(step.nest, index);
    targets[i] = at.out;
    a[i] = read(step.a, sample, at.a);
    b[i] = step.op >= graph::Op::kAdd ? read(step.b, sample, at.b) : 0;
  }
#pragma unroll
  for (int i = 0; i < kElements; ++i) {
    if (first + i * kThreads >= step.nest.count) break;
    write(step.out, sample, targets[i],
          graph::clamp(step.op == graph::Op::kCopy ? a[i] : applied(step.op, a[i], b[i]), step.bounds));
  }
}

__global__ void reduce(const __grid_constant__ ReduceStep step) {
  const int index = blockIdx.x * kWarps + threadIdx.x / kWarpSize;
  await_previous_kernel();
  if (index >= step.results.count) return;
  const bool sums = step.op == graph::Op::kAdd;
  const auto merge = [&](float a, float b) { return sums ? a + b : fmaxf(a, b); };
  const graph::Offsets at = offsets_at(step.results, index);
  float result = sums ? 0 : -INFINITY;
  for (int term = threadIdx.x % kWarpSize; term < step.terms.count; term += kWarpSize) {
    result = merge(result, read(step.in, blockIdx.y, at.a + offsets_at(step.terms, term).a));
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
