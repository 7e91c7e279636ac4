// A network's first convolution, straight from the caller's bytes or floats.
//
// A block normalises the patch of input under its tile into shared memory, as pixels of four halves. Four
// neighbouring pixels are then one step of depth for the tensor cores, so a lane loads its share of the
// im2col matrix with one access. Speed is limited about equally by device memory and instruction issue.

#include "backends/cuda/network/tensor_core.cuh"
#include "base/image.h"

namespace mien::cuda {
namespace {

/// Divides small numbers by one divisor, faster than the integer instructions do.
struct Divider {
  float inverse;

  __device__ explicit Divider(int divisor) : inverse(1 / static_cast<float>(divisor)) {}
  __device__ int operator()(int value) const {
    return static_cast<int>((static_cast<float>(value) + 0.5F) * inverse);
  }
};

template <typename T, int kChannels>
__device__ void load_patch(const MapStep& stem, Pixel corner, Size size, uint2* patch) {
  constexpr int kAtOnce = 5;  // Pixels whose loads a thread has in flight.
  const graph::InputTransform& source = stem.source;
  const T* planes[kChannels];
#pragma unroll
  for (int c = 0; c < kChannels; ++c) {
    planes[c] = static_cast<const T*>(stem.in.data) + corner.image * stem.in.sample_stride +
                source.place(0, 0, min(c, stem.input.channels - 1));  // A spare channel's scale is zero.
  }
  const int count = size.width * size.height;
  const Divider row_of(size.width);
#pragma unroll 1
  for (int first = threadIdx.x; first < count; first += kAtOnce * kThreads) {
    T raw[kAtOnce][kChannels];
    bool inside[kAtOnce];
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) {
      const int index = first + i * kThreads;
      const int row = row_of(index);
      const Pixel from = {0, corner.y + row, corner.x + index - row * size.width};
      inside[i] = index < count && from.is_inside(stem.input);
      const int place = inside[i] ? from.y * source.row_stride + from.x * source.pixel_stride : 0;
#pragma unroll
      for (int c = 0; c < kChannels; ++c) raw[i][c] = planes[c][place];
    }
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) {
      float values[graph::InputTransform::kMaxChannels] = {};
#pragma unroll
      for (int c = 0; c < kChannels; ++c)
        values[c] = static_cast<float>(raw[i][c]) * source.scale[c] + source.bias[c];
      const Halves<2> pixel = {
          {__floats2half2_rn(values[0], values[1]), __floats2half2_rn(values[2], values[3])}};
      if (first + i * kThreads < count) (inside[i] ? pixel : Halves<2>{}).store(patch + first + i * kThreads);
    }
  }
}

/// The im2col rows of a warp's pixels, for one step of depth.
struct Operands {
  uint4 upper;
  uint4 lower;

  __device__ static Operands at(const uint2* const (&windows)[4], int offset) {
    const uint2 a = windows[0][offset], b = windows[1][offset], c = windows[2][offset],
                d = windows[3][offset];
    return {{a.x, b.x, a.y, b.y}, {c.x, d.x, c.y, d.y}};
  }
};

template <int kWidth, bool kIs3x3>
__global__ void __launch_bounds__(kThreads, 3) stem(const __grid_constant__ MapStep step) {
  using Sums = PanelSums<kWidth>;
  extern __shared__ uint2 patch[];
  const graph::FeatureMap& map = step.output;
  const int across = divide_up(map.width, step.tile.width);
  const Pixel corner = {static_cast<int>(blockIdx.y),
                        static_cast<int>(blockIdx.x / across * step.tile.height),
                        static_cast<int>(blockIdx.x % across * step.tile.width)};
  const Size tile = {min(step.tile.width, map.width - corner.x),
                     min(step.tile.height, map.height - corner.y)};
  const Size size = {stem_patch_width(step, tile.width), stem_patch_height(step, tile.height)};
  await_previous_kernel();
  if (step.in.type == Type::kByte) {
    load_patch<std::uint8_t, kRgb>(step, corner.under(step, 0, 0), size, patch);
  } else if (step.input.channels <= kRgb) {
    load_patch<float, kRgb>(step, corner.under(step, 0, 0), size, patch);
  } else {
    load_patch<float, graph::InputTransform::kMaxChannels>(step, corner.under(step, 0, 0), size, patch);
  }
  __syncthreads();

  const int pixels = tile.width * tile.height;
  const int pitch = map.pitch();
  const int origin = corner.place_in(map);
  const Divider row_of(tile.width);
  const Clamp clamp(step.epilogue.bounds);
#pragma unroll 1
  for (int first = warp_index() * kUnitPixels; first < pixels; first += kWarps * kUnitPixels) {
    const uint2* windows[Sums::kRows];
    int places[Sums::kRows];  // Past the tile's end, the last pixel is written again.
#pragma unroll
    for (int row = 0; row < Sums::kRows; ++row) {
      const int index = min(first + Sums::pixel_of(row), pixels - 1);
      const int y = row_of(index);
      const int x = index - y * tile.width;
      windows[row] = patch + y * step.rows.stride * size.width + x * step.columns.stride + lane_index() % 4;
      places[row] = origin + (y * map.width + x) * pitch;
    }
    Operands rows[3];
#pragma unroll
    for (int ky = 0; ky < 3 && kIs3x3; ++ky) rows[ky] = Operands::at(windows, ky * size.width);

    const uint4* weights = static_cast<const uint4*>(step.weights) + lane_index();
#pragma unroll 1
    for (int channel = Sums::channel_in(0); channel < pitch; channel += kWidth) {
      Sums sums;
      sums.start(step.epilogue, channel);
      const auto add = [&](const Operands& operands) {
        sums.add(operands.upper, operands.lower, weights);
        weights += Sums::kStepSize;
      };
      Halves<Sums::kTiles> runs[Sums::kRows];
      if constexpr (kIs3x3) {
#pragma unroll
        for (int ky = 0; ky < 3; ++ky) add(rows[ky]);
#pragma unroll
        for (int row = 0; row < Sums::kRows; ++row) runs[row] = sums.rounded(row);
      } else {
        for (int ky = 0; ky < step.rows.kernel; ++ky) {
          for (int kx = 0; kx < step.columns.kernel; kx += kStemTaps)
            add(Operands::at(windows, ky * size.width + kx));
        }
#pragma unroll
        for (int row = 0; row < Sums::kRows; ++row)
          runs[row] = sums.rounded(row, step.residual, places[row] + channel);
      }
      if (step.epilogue.slopes != nullptr) {
        const auto slopes = Halves<Sums::kTiles>::from_floats(step.epilogue.slopes + channel);
#pragma unroll
        for (int row = 0; row < Sums::kRows; ++row) runs[row] = prelu(runs[row], slopes);
      }
#pragma unroll
      for (int row = 0; row < Sums::kRows; ++row)
        clamp(runs[row]).store(static_cast<__half*>(step.out) + places[row] + channel);
    }
  }
}

}  // namespace

Kernel<MapStep> stem_kernel(int panel, bool is_plain_3x3) {
  if (panel == kPanel) return {is_plain_3x3 ? stem<kPanel, true> : stem<kPanel, false>};
  return {is_plain_3x3 ? stem<kNarrowPanel, true> : stem<kNarrowPanel, false>};
}

}  // namespace mien::cuda
