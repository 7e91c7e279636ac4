// A whole separable block in one kernel: [stem] -> [expand] -> depthwise 3x3 -> [project or pool].
//
// A thread block takes one tile of one image. It brings the input under the tile into shared memory, and then
// goes through the wide middle channels a chunk at a time: expand on tensor cores, filter in half precision,
// and add the chunk's share of the projection into registers. Only the block's narrow input and output touch
// device memory, so shared-memory traffic and instruction issue bound it. It computes what the separate steps
// would, with each intermediate rounded to half as if it had been stored; tiles differ only in recomputing
// their borders.

#include "backends/cuda/stem.cuh"

namespace mien::cuda {
namespace {

constexpr int kPad = FusedBlock::kRowPadding;
constexpr int kUnit = FusedBlock::kUnitPixels;

/// This thread block's tile, and the part of the input map that it reads.
struct Tile {
  Region output;
  Region input;

  __device__ explicit Tile(const FusedBlock& block) {
    const BlockTiling& tiling = block.tiling;
    const int top = blockIdx.y * tiling.height;
    const int left = blockIdx.x * tiling.width;
    output = {static_cast<int>(blockIdx.z), top, left, min(tiling.height, block.filtered.height - top),
              min(tiling.width, block.filtered.width - left)};
    input = {output.image, max(top * block.stride - 1, 0), max(left * block.stride - 1, 0)};
    input.height = min((top + output.height - 1) * block.stride + 2, block.input.height) - input.top;
    input.width = min((left + output.width - 1) * block.stride + 2, block.input.width) - input.left;
  }
};

/// Copies `region` of the input map to `to`, whose pixels are `pitch` apart.
__device__ void load_region(const FusedBlock& block, const Region& region, __half* to, int pitch) {
  const int vectors = block.input.pitch() / 8;
  const __half* corner = static_cast<const __half*>(block.in) + region.pixel(0, 0).place_in(block.input);
  const Divider pixel_of(vectors);
  for (int index = threadIdx.x; index < region.width * vectors; index += kThreads) {
    const __half* from = corner + index * 8;
    __half* target = to + index * 8 + pixel_of(index) * kPad;
    for (int y = 0; y < region.height; ++y, from += block.input.row_size(), target += region.width * pitch) {
#if __CUDA_ARCH__ >= 800
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(
                       static_cast<unsigned>(__cvta_generic_to_shared(target))),
                   "l"(from));
#else
      Halves<4>::load(from).store(target);
#endif
    }
  }
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

/// expanded = the chunk of channels from `first_channel` on, for every pixel of `inputs`.
template <int kChunk>
__device__ void expand(const FusedBlock& block, int first_channel, const __half* inputs, int pixels,
                       __half* expanded) {
  using Sums = PanelSums < kChunk<kPanel ? kNarrowPanel : kPanel>;
  constexpr int kWidth = Sums::kTiles * 8;
  constexpr int kPanels = kChunk / kWidth;
  constexpr int kPitch = FusedBlock::expanded_pitch(kChunk);
  // With padded pixels, rows that store together must be four pixels apart to fall into different banks.
  const auto shuffled = [](int row) {
    return kPitch == kChunk ? row : (row & ~7) + (row & 7) / 2 + (row & 1) * 4;
  };

  const int pitch = block.input.pitch() + kPad;
  const int steps = block.input.pitch() / kDepthStep;
  const int panel = first_channel / kWidth + warp_index() % kPanels;
  const int channel = Sums::channel_in(panel);
  const uint4* weights =
      static_cast<const uint4*>(block.expand.weights) + panel * steps * Sums::kStepSize + lane_index();
  const __half* rows = inputs + shuffled(lane_index() % 16) * pitch + lane_index() / 16 * 8;
  __half* results = expanded + shuffled(Sums::pixel_of(0)) * kPitch + channel - first_channel;
  for (int first = warp_index() / kPanels * kUnit; first < pixels; first += kWarps / kPanels * kUnit) {
    Sums sums;
    sums.start(block.expand.finish, channel);
    sums.add_steps(rows + first * pitch, pitch, weights, steps);
#pragma unroll
    for (int row = 0; row < Sums::kRows; ++row) {
      sums.result(row, block.expand.finish, channel).store(results + (first + 8 * row) * kPitch);
    }
  }
}

/// The depthwise convolution of one chunk. A thread takes a few channels down a strip of one output column,
/// loading each input once. All threads take the same number of turns, so that `emit(y, x, channel, run, is
/// real)` may shuffle.
template <int kChunk, int kPairs, int kStride, typename Emit>
__device__ void filter(const FusedBlock& block, const Tile& tile, int first_channel, const __half* inputs,
                       int pitch, const __half* zeros, const Emit& emit) {
  using Run = Halves<kPairs>;
  constexpr int kGroups = kChunk / (2 * kPairs);
  const int channel = threadIdx.x % kGroups * 2 * kPairs;
  const __half* parameters = static_cast<const __half*>(block.taps) + first_channel + channel;
  Run taps[9];
#pragma unroll
  for (int tap = 0; tap < 9; ++tap) taps[tap] = Run::load(parameters + tap * block.filtered.pitch());
  const Run bias = Run::load(parameters + 9 * block.filtered.pitch());
  const Activation activation(block.bounds);

  const int strip = block.tiling.strip;
  const int columns = divide_up(tile.output.height, strip) * tile.output.width;
  const int row_size = tile.input.width * pitch;
  const Divider strip_of(tile.output.width);
  for (int first = warp_index() * (kWarpSize / kGroups); first < columns; first += kThreads / kGroups) {
    const int column = first + lane_index() / kGroups;
    const int top = strip_of(column) * strip;
    const int x = column - strip_of(column) * tile.output.width;
    const int centre = (tile.output.left + x) * kStride - tile.input.left;
    const bool has_left = centre > 0;
    const bool has_right = centre + 1 < tile.input.width;
    int from_y = (tile.output.top + top) * kStride - 1 - tile.input.top;
    const __half* from = inputs + from_y * row_size + centre * pitch + channel;

    Run line[3];
    const auto load_line = [&] {
      const bool inside = static_cast<unsigned>(from_y) < static_cast<unsigned>(tile.input.height);
      line[0] = Run::load(inside && has_left ? from - pitch : zeros);
      line[1] = Run::load(inside ? from : zeros);
      line[2] = Run::load(inside && has_right ? from + pitch : zeros);
      from += row_size;
      ++from_y;
    };
    const auto plus_line = [&](Run sum, int ky) {
#pragma unroll
      for (int kx = 0; kx < 3; ++kx) {
#pragma unroll
        for (int i = 0; i < kPairs; ++i)
          sum.pairs[i] = __hfma2(line[kx].pairs[i], taps[3 * ky + kx].pairs[i], sum.pairs[i]);
      }
      return sum;
    };

    load_line();
    Run current =
        plus_line(bias, 0);  // The sums of the output under way and, with stride 1, of the one below it.
    Run next;
    if constexpr (kStride == 1) {
      load_line();
      current = plus_line(current, 1);
      next = plus_line(bias, 0);
    }
#pragma unroll 2
    for (int y = top; y < top + strip; ++y) {
      if constexpr (kStride == 2) {
        load_line();
        current = plus_line(current, 1);
      }
      load_line();
      Run result = plus_line(current, 2);
      current = kStride == 1 ? plus_line(next, 1) : plus_line(bias, 0);
      if constexpr (kStride == 1) next = plus_line(bias, 0);

      if (block.has_slopes) {
        const Run slopes = Run::load(parameters + 10 * block.filtered.pitch());
#pragma unroll
        for (int i = 0; i < kPairs; ++i)
          result.pairs[i] = Activation::prelu(result.pairs[i], slopes.pairs[i]);
      }
#pragma unroll
      for (__half2& pair : result.pairs) pair = activation(pair);
      emit(y, x, channel, result, y < tile.output.height);
    }
  }
}

template <int kChunk, int kPairs, typename... Arguments>
__device__ void filter_at_stride(const FusedBlock& block, const Arguments&... arguments) {
  if (block.stride == 1) {
    filter<kChunk, kPairs, 1>(block, arguments...);
  } else {
    filter<kChunk, kPairs, 2>(block, arguments...);
  }
}

/// The sums of the projection. Unit u of the tile is 32 pixels by one panel, and belongs to warp u % kWarps.
struct Projection {
  using Sums = PanelSums<kPanel>;

  Sums sums[FusedBlock::kProjectUnits];
  int panels[FusedBlock::kProjectUnits];
  int firsts[FusedBlock::kProjectUnits];

  __device__ explicit Projection(const FusedBlock& block) {
    const int count = divide_up(block.output.pitch(), kPanel);
    const Divider group_of(count);
#pragma unroll
    for (int i = 0; i < FusedBlock::kProjectUnits; ++i) {
      const int unit = warp_index() + i * kWarps;
      firsts[i] = group_of(unit) * kUnit;
      panels[i] = unit - group_of(unit) * count;
      sums[i].start(block.project.finish, Sums::channel_in(panels[i]));
    }
  }

  template <int kChunk>
  __device__ void add_chunk(const FusedBlock& block, const Region& region, int first_channel,
                            const __half* filtered) {
    const __half* rows = filtered + lane_index() % 16 * (kChunk + kPad) + lane_index() / 16 * 8;
#pragma unroll
    for (int i = 0; i < FusedBlock::kProjectUnits; ++i) {
      if (firsts[i] >= region.pixels()) break;
      const int step = (panels[i] * block.filtered.pitch() + first_channel) / kDepthStep;
      const uint4* weights =
          static_cast<const uint4*>(block.project.weights) + step * Sums::kStepSize + lane_index();
      sums[i].add_steps(rows + firsts[i] * (kChunk + kPad), kChunk + kPad, weights, kChunk / kDepthStep);
    }
  }

  __device__ void store(const FusedBlock& block, const Region& region) const {
    const Divider row_of(region.width);
#pragma unroll
    for (int i = 0; i < FusedBlock::kProjectUnits; ++i) {
      const int channel = Sums::channel_in(panels[i]);
#pragma unroll
      for (int row = 0; row < Sums::kRows; ++row) {
        const int index = firsts[i] + Sums::pixel_of(row);
        if (index >= region.pixels() || channel >= block.output.pitch()) continue;
        const int y = row_of(index);
        const int place = region.pixel(y, index - y * region.width).place_in(block.output) + channel;
        const __half* residual =
            block.residual == nullptr ? nullptr : static_cast<const __half*>(block.residual) + place;
        sums[i]
            .result(row, block.project.finish, channel, residual)
            .store(static_cast<__half*>(block.out) + place);
      }
    }
  }
};

/// Filters one chunk straight into the output map, through the pool if there is one.
template <int kChunk>
__device__ void filter_to_output(const FusedBlock& block, const Tile& tile, int first_channel,
                                 const __half* inputs, int pitch, const __half* zeros) {
  constexpr int kPairs = FusedBlock::thread_channels(false) / 2;
  using Run = Halves<kPairs>;
  const int shift = block.pools ? 1 : 0;
  const Pixel corner = {tile.output.image, tile.output.top >> shift, tile.output.left >> shift};
  __half* out = static_cast<__half*>(block.out) + corner.place_in(block.output) + first_channel;
  const int row_size = block.output.row_size();
  const int out_pitch = block.output.pitch();
  if (!block.pools) {
    filter_at_stride<kChunk, kPairs>(block, tile, first_channel, inputs, pitch, zeros,
                                     [&](int y, int x, int channel, const Run& run, bool real) {
                                       if (real) run.store(out + y * row_size + x * out_pitch + channel);
                                     });
    return;
  }
  // Tiles and strips have even sides here: a thread meets both rows of a window, and its neighbour the other
  // column.
  Run above;
  filter<kChunk, kPairs, 1>(
      block, tile, first_channel, inputs, pitch, zeros, [&](int y, int x, int channel, Run run, bool real) {
        if (y % 2 == 0) {
          above = run;
          return;
        }
#pragma unroll
        for (int i = 0; i < kPairs; ++i) {
          const __half2 own = __hmax2(run.pairs[i], above.pairs[i]);
          run.pairs[i] = __hmax2(own, __shfl_xor_sync(kWholeWarp, own, kChunk / (2 * kPairs)));
        }
        if (real && x % 2 == 0) run.store(out + y / 2 * row_size + x / 2 * out_pitch + channel);
      });
}

template <int kChunk, bool kProjects>
__global__ void __launch_bounds__(kThreads, kProjects ? 2 : 3)
    fused_block(const __grid_constant__ FusedBlock block) {
  extern __shared__ uint4 shared[];
  const auto at = [&](int offset) {
    return reinterpret_cast<__half*>(reinterpret_cast<char*>(shared) + offset);
  };
  const __half* zeros = at(0);
  __half* inputs = at(FusedBlock::kZeroBytes);
  __half* expanded = at(block.tiling.expanded_offset);
  __half* filtered = at(block.tiling.filtered_offset);
  const int input_pitch = block.input.pitch() + kPad;
  const Tile tile(block);

  if (threadIdx.x < FusedBlock::kZeroBytes / sizeof(uint4)) shared[threadIdx.x] = {};
  if (block.stem.weights == nullptr) {
    load_region(block, tile.input, inputs, input_pitch);
  } else {
    // The patch is done with before anything is expanded, and borrows that room.
    compute_stem(block.stem, tile.input, reinterpret_cast<uint2*>(expanded),
                 [&](int index, int channel, const auto& sums, int row) {
                   sums.result(row, block.stem.finish, channel).store(inputs + index * input_pitch + channel);
                 });
  }
  __syncthreads();

  const bool expands = block.expand.weights != nullptr;
  const int pitch = expands ? FusedBlock::expanded_pitch(kChunk) : input_pitch;
  const auto prepare_chunk = [&](int first_channel) {
    if (expands) expand<kChunk>(block, first_channel, inputs, tile.input.pixels(), expanded);
    __syncthreads();
    return expands ? expanded : inputs + first_channel;
  };

  if constexpr (kProjects) {
    constexpr int kPairs = FusedBlock::thread_channels(true) / 2;
    Projection projection(block);
    for (int first_channel = 0; first_channel < block.filtered.pitch(); first_channel += kChunk) {
      filter_at_stride<kChunk, kPairs>(
          block, tile, first_channel, prepare_chunk(first_channel), pitch, zeros,
          [&](int y, int x, int channel, const Halves<kPairs>& run, bool real) {
            if (real) run.store(filtered + (y * tile.output.width + x) * (kChunk + kPad) + channel);
          });
      __syncthreads();
      projection.add_chunk<kChunk>(block, tile.output, first_channel, filtered);
    }
    projection.store(block, tile.output);
  } else {
    for (int first_channel = 0; first_channel < block.filtered.pitch(); first_channel += kChunk) {
      if (first_channel > 0) __syncthreads();
      filter_to_output<kChunk>(block, tile, first_channel, prepare_chunk(first_channel), pitch, zeros);
    }
  }
}

}  // namespace

Kernel<FusedBlock> block_kernel(int chunk, bool projects) {
  if (chunk == 64) return {projects ? fused_block<64, true> : fused_block<64, false>};
  if (chunk == 32) return {projects ? fused_block<32, true> : fused_block<32, false>};
  return {projects ? fused_block<16, true> : fused_block<16, false>};
}

}  // namespace mien::cuda
