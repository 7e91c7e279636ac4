// Steps that treat each channel separately, when the separable kernel does not take them. Each thread
// computes eight channels of one output pixel in float, with 16-byte accesses. All are memory-bound.

#include "backends/cuda/network/operand.cuh"

namespace mien::cuda {
namespace {

template <typename T>
struct alignas(16) Channels {
  T values[kThreadChannels];

  __device__ static Channels load(const void* map, int place) {
    return load_whole<Channels>(static_cast<const T*>(map) + place);
  }
  __device__ float operator[](int c) const { return static_cast<float>(values[c]); }
};

/// Calls `compute(pixel, channel, sums)` for this thread's share, adds the residual, applies the epilogue and
/// stores. kTeam neighbouring threads have the same share, and their sums are added.
template <typename T, bool kHasEpilogue = false, int kTeam = 1, typename Compute>
__device__ void compute_channels(const MapStep& step, const Compute& compute) {
  const int groups = step.output.pitch() / kThreadChannels;
  const int wanted = thread_index() / kTeam;
  const int index = step.backwards ? step.pixels() * groups - 1 - wanted : wanted;
  const bool is_real = wanted < step.pixels() * groups;
  const auto [pixel, group] = step.by_groups.divide(index);
  const int channel = group * kThreadChannels;
  float sums[kThreadChannels] = {};
  await_previous_kernel();
  if (is_real) compute(Pixel::at(step, pixel), channel, sums);
  for (int distance = kTeam / 2; distance > 0; distance /= 2) {
    for (float& sum : sums) sum += __shfl_xor_sync(kWholeWarp, sum, distance);
  }
  if (!is_real || threadIdx.x % kTeam != 0) return;

  Channels<T> result{};
  if (step.residual != nullptr) result = Channels<T>::load(step.residual, index * kThreadChannels);
  for (int c = 0; c < kThreadChannels; ++c) sums[c] += result[c];
  if constexpr (kHasEpilogue) {
    const auto bias = Channels<float>::load(step.epilogue.bias, channel);
    for (int c = 0; c < kThreadChannels; ++c) sums[c] += bias[c];
    if (step.epilogue.slopes != nullptr) {
      const auto slopes = Channels<float>::load(step.epilogue.slopes, channel);
      for (int c = 0; c < kThreadChannels; ++c) sums[c] = apply(graph::Op::kPRelu, sums[c], slopes[c]);
    }
    for (float& sum : sums) sum = graph::clamp(sum, step.epilogue.bounds);
  }
  for (int c = 0; c < kThreadChannels; ++c) result.values[c] = static_cast<T>(sums[c]);
  store_whole(result, static_cast<Channels<T>*>(step.out) + index);
}

template <typename T, int kTeam>
__global__ void depthwise(const __grid_constant__ MapStep step) {
  const auto compute = [&](Pixel pixel, int channel, float* sums) {
    for (int ky = threadIdx.x % kTeam; ky < step.rows.kernel; ky += kTeam) {
#pragma unroll kTeam == 1 ? 3 : 7
      for (int kx = 0; kx < step.columns.kernel; ++kx) {
        const Pixel from = pixel.under(step, ky, kx);
        const auto weights = Channels<float>::load(
            step.weights, (ky * step.columns.kernel + kx) * step.input.pitch() + channel);
        const auto values = from.is_inside(step.input)
                                ? Channels<T>::load(step.in.data, from.place_in(step.input) + channel)
                                : Channels<T>{};
        for (int c = 0; c < kThreadChannels; ++c) sums[c] += values[c] * weights[c];
      }
    }
  };
  compute_channels<T, true, kTeam>(step, compute);
}

template <typename T>
__global__ void pool(const __grid_constant__ MapStep step) {
  const auto compute = [&](Pixel pixel, int channel, float* sums) {
    for (int c = 0; c < kThreadChannels && !step.average; ++c) sums[c] = -INFINITY;
    for (int ky = 0; ky < step.rows.kernel; ++ky) {
      for (int kx = 0; kx < step.columns.kernel; ++kx) {
        const Pixel from = pixel.under(step, ky, kx);
        if (!from.is_inside(step.input)) continue;
        const auto values = Channels<T>::load(step.in.data, from.place_in(step.input) + channel);
        for (int c = 0; c < kThreadChannels; ++c)
          sums[c] = step.average ? sums[c] + values[c] : fmaxf(sums[c], values[c]);
      }
    }
    if (!step.average) return;
    const int taps = step.rows.counted_taps(pixel.y, step.input.height, step.counts_padding) *
                     step.columns.counted_taps(pixel.x, step.input.width, step.counts_padding);
    for (int c = 0; c < kThreadChannels; ++c) sums[c] /= static_cast<float>(taps);
  };
  compute_channels<T>(step, compute);
}

template <typename T>
__global__ void resize(const __grid_constant__ MapStep step) {
  const auto compute = [&](Pixel pixel, int channel, float* sums) {
    const graph::ResizeTap row = step.row_blends[pixel.y];
    const graph::ResizeTap column = step.column_blends[pixel.x];
    const auto add = [&](int y, int x, float weight) {
      if (weight == 0) return;
      const auto values =
          Channels<T>::load(step.in.data, Pixel{pixel.image, y, x}.place_in(step.input) + channel);
      for (int c = 0; c < kThreadChannels; ++c) sums[c] += values[c] * weight;
    };
    add(row.first, column.first, (1 - row.weight) * (1 - column.weight));
    add(row.first, column.second, (1 - row.weight) * column.weight);
    add(row.second, column.first, row.weight * (1 - column.weight));
    add(row.second, column.second, row.weight * column.weight);
  };
  compute_channels<T>(step, compute);
}

}  // namespace

Kernel<MapStep> depthwise_kernel(Type type) {
  return {type == Type::kHalf ? depthwise<__half, 1> : depthwise<float, 1>};
}
Kernel<MapStep> global_depthwise_kernel() { return {depthwise<__half, kWindowTeam>}; }
Kernel<MapStep> pool_kernel(Type type) { return {type == Type::kHalf ? pool<__half> : pool<float>}; }
Kernel<MapStep> resize_kernel(Type type) { return {type == Type::kHalf ? resize<__half> : resize<float>}; }

}  // namespace mien::cuda
