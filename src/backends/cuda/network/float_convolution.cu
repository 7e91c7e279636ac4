// Dense convolution in float32: one matrix product for the whole batch, whose left factor (a row for each
// output pixel) is built (im2col) as it is loaded into shared memory. Each thread holds 4x4 results. Speed is
// limited by shared-memory loads.

#include "backends/cuda/network/operand.cuh"

namespace mien::cuda {
namespace {

constexpr int kSide = 64;
constexpr int kDepth = 16;
constexpr int kHeld = 4;
constexpr int kSpan = kSide / kHeld;
static_assert(kFloatTile.pixels == kSide && kFloatTile.channels == kSide && kSpan * kSpan == kThreads &&
              kSpan == kDepth);

__device__ float unrolled_value(const MapStep& step, Pixel from, int channel) {
  if (!from.is_inside(step.input)) return 0;
  if (!step.has_source) return static_cast<const float*>(step.in.data)[from.place_in(step.input) + channel];
  const graph::InputTransform& source = step.source;
  return read(step.in, from.image, source.place(from.y, from.x, channel)) * source.scale[channel] +
         source.bias[channel];
}

__global__ void __launch_bounds__(kThreads) float_convolution(const __grid_constant__ MapStep step) {
  __shared__ alignas(16) float inputs[kDepth][kSide + kHeld];
  __shared__ alignas(16) float weights[kDepth][kSide];
  const int minor = threadIdx.x % kSpan;
  const int major = threadIdx.x / kSpan;
  const int pitch = step.output.pitch();
  await_previous_kernel();
  const int depth = step.rows.kernel * step.columns.kernel * step.input.channels;
  const int first_pixel = blockIdx.x * kSide + major * kHeld;
  const int first_channel = blockIdx.y * kSide + minor * kHeld;

  Pixel pixels[kHeld];
  for (int p = 0; p < kHeld; ++p) pixels[p] = Pixel::at(step, min(first_pixel + p, step.pixels() - 1));
  float sums[kHeld][kHeld] = {};
  for (int start = 0; start < depth; start += kDepth) {
    const int tap = (start + minor) / step.input.channels;
    const int channel = (start + minor) % step.input.channels;
    for (int p = 0; p < kHeld; ++p) {
      const Pixel from = pixels[p].under(step, tap / step.columns.kernel, tap % step.columns.kernel);
      inputs[minor][major * kHeld + p] = start + minor < depth ? unrolled_value(step, from, channel) : 0;
    }
    const float* row =
        static_cast<const float*>(step.weights) + std::size_t{1} * (start + major) * pitch + first_channel;
    reinterpret_cast<float4*>(weights[major])[minor] =
        start + major < depth && first_channel < pitch ? *reinterpret_cast<const float4*>(row) : float4{};
    __syncthreads();
#pragma unroll
    for (int k = 0; k < kDepth; ++k) {
      for (int p = 0; p < kHeld; ++p) {
        for (int c = 0; c < kHeld; ++c)
          sums[p][c] += inputs[k][major * kHeld + p] * weights[k][minor * kHeld + c];
      }
    }
    __syncthreads();
  }

  for (int p = 0; p < kHeld; ++p) {
    if (first_pixel + p >= step.pixels() || first_channel >= pitch) return;
    const int place = ((first_pixel + p) * pitch + first_channel) / kHeld;
    const float4 added =
        step.residual != nullptr ? static_cast<const float4*>(step.residual)[place] : float4{};
    const auto result = [&](int c, float residual) {
      return apply_epilogue(sums[p][c] + residual, step.epilogue, first_channel + c);
    };
    static_cast<float4*>(step.out)[place] = {result(0, added.x), result(1, added.y), result(2, added.z),
                                             result(3, added.w)};
  }
}

}  // namespace

Kernel<MapStep> float_convolution_kernel() { return {float_convolution}; }

}  // namespace mien::cuda
