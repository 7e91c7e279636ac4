// Dense convolutions on tensor cores, for GPUs other than Hopper.
//
// The whole batch is one implicit GEMM: each lane loads its share of the windows straight from the input map,
// 16 bytes at a time. Speed is limited by the L1 cache.

#include "backends/cuda/network/tensor_core.cuh"

namespace mien::cuda {
namespace {

__global__ void __launch_bounds__(kThreads) half_convolution(const __grid_constant__ MapStep step) {
  using Sums = PanelSums<kPanel>;
  constexpr int kPanels = kHalfTile.channels / kPanel;
  static_assert(kHalfTile.pixels * kPanels == kWarps * kUnitPixels);
  const int first = blockIdx.x * kHalfTile.pixels + warp_index() / kPanels * kUnitPixels;
  const int panel = blockIdx.y * kPanels + warp_index() % kPanels;
  const int pitch = step.output.pitch();
  await_previous_kernel();
  if (first >= step.pixels() || panel * kPanel >= pitch) return;

  Pixel pixels[Sums::kRows];
#pragma unroll
  for (int row = 0; row < Sums::kRows; ++row) {
    pixels[row] = Pixel::at(step, min(first + Sums::pixel_of(row), step.pixels() - 1));
  }
  const int input_pitch = step.input.pitch();
  const int tap_depth = round_up(input_pitch, kHalfTapDepth);
  const std::size_t panel_steps = step.rows.kernel * step.columns.kernel * (tap_depth / kDepthStep);
  const uint4* weights =
      static_cast<const uint4*>(step.weights) + panel * panel_steps * Sums::kStepSize + lane_index();
  const int channel = Sums::channel_in(panel);
  const int lane_depth = lane_index() % 4 * 8;
  Sums sums;
  sums.start(step.epilogue, channel);

  for (int ky = 0; ky < step.rows.kernel; ++ky) {
    for (int kx = 0; kx < step.columns.kernel; ++kx) {
      int places[Sums::kRows];
#pragma unroll
      for (int row = 0; row < Sums::kRows; ++row) {
        const Pixel from = pixels[row].under(step, ky, kx);
        places[row] = from.is_inside(step.input) ? from.place_in(step.input) : -1;
      }
#pragma unroll 2
      for (int depth = lane_depth; depth < tap_depth + lane_depth; depth += kHalfTapDepth) {
        uint4 a[Sums::kRows];
#pragma unroll
        for (int row = 0; row < Sums::kRows; ++row) {
          const __half* from = static_cast<const __half*>(step.in.data) + places[row] + depth;
          a[row] = places[row] >= 0 && depth < input_pitch ? *reinterpret_cast<const uint4*>(from) : uint4{};
        }
        sums.add({a[0].x, a[1].x, a[0].y, a[1].y}, {a[2].x, a[3].x, a[2].y, a[3].y}, weights);
        sums.add({a[0].z, a[1].z, a[0].w, a[1].w}, {a[2].z, a[3].z, a[2].w, a[3].w},
                 weights + Sums::kStepSize);
        weights += 2 * Sums::kStepSize;
      }
    }
  }

#pragma unroll
  for (int row = 0; row < Sums::kRows; ++row) {
    const int pixel = first + Sums::pixel_of(row);
    if (pixel >= step.pixels() || channel >= pitch) continue;
    const int place = pixel * pitch + channel;
    activated(sums.rounded(row, step.residual, place), step.epilogue, channel)
        .store(static_cast<__half*>(step.out) + place);
  }
}

}  // namespace

Kernel<MapStep> half_convolution_kernel() { return {half_convolution}; }

}  // namespace mien::cuda
