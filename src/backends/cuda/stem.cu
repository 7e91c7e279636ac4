#pragma once

// A network's first convolution, straight from the caller's bytes or floats. The patch of input under a
// region is normalised into shared memory as pixels of four halves. Four neighbouring pixels are then one
// step of depth for the tensor cores, so a lane loads its share of the unrolled window with one access.

#include "backends/cuda/tensor_core.cuh"

namespace mien::cuda {

template <typename T>
__device__ void load_patch_of(const MapStep& stem, const Region& region, uint2* patch) {
  const graph::Source& source = stem.source;
  const int width = stem_patch_width(stem, region.width);
  const int count = width * stem_patch_height(stem, region.height);
  const Pixel corner = region.pixel(0, 0).under(stem, 0, 0);
  const T* image = static_cast<const T*>(stem.in.data) + region.image * stem.in.sample_stride;
  const Divider row_of(width);
#pragma unroll 4
  for (int index = threadIdx.x; index < count; index += kThreads) {
    const int row = row_of(index);
    const Pixel from = {0, corner.y + row, corner.x + index - row * width};
    const bool inside = from.is_inside(stem.input);
    float values[graph::Source::kMaxChannels];
#pragma unroll
    for (int c = 0; c < graph::Source::kMaxChannels; ++c) {
      const bool present = inside && c < stem.input.channels;
      const float value = present ? static_cast<float>(__ldg(image + source.place(from.y, from.x, c))) : 0;
      values[c] = present ? value * source.scale[c] + source.bias[c] : 0;
    }
    Halves<2>{{__floats2half2_rn(values[0], values[1]), __floats2half2_rn(values[2], values[3])}}.store(
        patch + index);
  }
}

/// Computes `region` of the output with the whole block, and hands each lane's results to
/// `store(pixel index in the region, channel, sums, row of the sums)`.
template <typename Store>
__device__ void compute_stem(const MapStep& stem, const Region& region, uint2* patch, const Store& store) {
  using Sums = PanelSums<kNarrowPanel>;
  if (stem.in.type == Type::kByte) {
    load_patch_of<std::uint8_t>(stem, region, patch);
  } else {
    load_patch_of<float>(stem, region, patch);
  }
  __syncthreads();

  const int patch_width = stem_patch_width(stem, region.width);
  const int steps_in_a_row = divide_up(stem.columns.kernel, kStemTaps);
  const Divider row_of(region.width);
  for (int first = warp_index() * FusedBlock::kUnitPixels; first < region.pixels();
       first += kWarps * FusedBlock::kUnitPixels) {
    const uint2* windows[Sums::kRows];
#pragma unroll
    for (int row = 0; row < Sums::kRows; ++row) {
      const int index = min(first + Sums::pixel_of(row), region.pixels() - 1);
      const int y = row_of(index);
      windows[row] = patch + y * stem.rows.stride * patch_width +
                     (index - y * region.width) * stem.columns.stride + lane_index() % 4;
    }
    const uint4* weights = static_cast<const uint4*>(stem.weights) + lane_index();
    for (int panel = 0; panel < stem.output.pitch() / kNarrowPanel; ++panel) {
      const int channel = Sums::channel_in(panel);
      Sums sums;
      sums.start(stem.finish, channel);
      const auto add_step = [&](int at) {
        const uint2 a = windows[0][at], b = windows[1][at], c = windows[2][at], d = windows[3][at];
        sums.add({a.x, b.x, a.y, b.y}, {c.x, d.x, c.y, d.y}, weights);
        weights += Sums::kStepSize;
      };
      if (stem.rows.kernel == 3 && steps_in_a_row == 1) {
#pragma unroll
        for (int ky = 0; ky < 3; ++ky) add_step(ky * patch_width);
      } else {
#pragma unroll 1
        for (int step = 0; step < stem.rows.kernel * steps_in_a_row; ++step) {
          add_step(step / steps_in_a_row * patch_width + step % steps_in_a_row * kStemTaps);
        }
      }
#pragma unroll
      for (int row = 0; row < Sums::kRows; ++row) {
        const int index = first + Sums::pixel_of(row);
        if (index < region.pixels()) store(index, channel, sums, row);
      }
    }
  }
}

}  // namespace mien::cuda
