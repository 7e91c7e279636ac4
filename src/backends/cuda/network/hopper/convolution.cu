// Dense convolutions on Hopper's tensor cores.
//
// The batch is one implicit GEMM. A block takes 128 pixels by 64 to 256 outputs through the depth, 64 values
// at a time: all its threads gather the windows and the weights into a ring buffer in shared memory, while
// each of its two warpgroups multiplies half of the pixels. Wide layers are limited by the tensor cores,
// narrow ones by the second-level cache. Every width of tile adds its terms in the same order.

#include "backends/cuda/network/hopper/warpgroup.cuh"
#include "backends/cuda/network/tensor_core.cuh"

namespace mien::cuda {
namespace {

constexpr int kRowVectors = WideTile::kDepth / 8;
constexpr int kRowsAtOnce = kThreads / kRowVectors;
constexpr int kThreadRows = WideTile::kPixels / kRowsAtOnce;

/// A thread's share of the im2col matrix: one vector of each step, for a few pixels.
class Windows {
 public:
  __device__ Windows(const MapStep& step, int first_pixel) : step_(step) {
#pragma unroll
    for (int i = 0; i < kThreadRows; ++i) {
      const int index = min(first_pixel + row() + i * kRowsAtOnce, step.pixels() - 1);
      corners_[i] = Pixel::at(step, index).under(step, 0, 0);
      places_[i] = corners_[i].place_in(step.input);
    }
    advance(threadIdx.x % kRowVectors * 8);
  }

  __device__ void fetch_next(uint4* rows) {
    const int down = ky_ * step_.rows.dilation;
    const int across = kx_ * step_.columns.dilation;
    const int offset = Pixel{0, down, across}.place_in(step_.input) + channel_;
    uint4* to = rows + row() * kRowVectors + (threadIdx.x % kRowVectors ^ row() % 8);
#pragma unroll
    for (int i = 0; i < kThreadRows; ++i) {
      const bool present = ky_ < step_.rows.kernel &&
                           Pixel{0, corners_[i].y + down, corners_[i].x + across}.is_inside(step_.input);
      start_copy(to + i * kThreads,
                 static_cast<const __half*>(step_.in.data) + (present ? places_[i] + offset : 0), present);
    }
    advance(WideTile::kDepth);
  }

 private:
  __device__ static int row() { return threadIdx.x / kRowVectors; }

  __device__ void advance(int channels) {
    for (channel_ += channels; channel_ >= step_.input.pitch(); channel_ -= step_.input.pitch()) {
      if (++kx_ == step_.columns.kernel) kx_ = 0, ++ky_;
    }
  }

  const MapStep& step_;
  Pixel corners_[kThreadRows];
  int places_[kThreadRows];
  int ky_ = 0;
  int kx_ = 0;
  int channel_ = 0;
};

template <int kOutputs>
__global__ void __launch_bounds__(kThreads, WideTile{kOutputs}.resident_blocks())
    wide_convolution(const __grid_constant__ MapStep step) {
  using Run = Halves<kPanel / 8>;
  constexpr WideTile kTile = {kOutputs};
  // A block that is alone on its multiprocessor keeps one product in flight while it waits at the barrier.
  constexpr int kPending = kTile.resident_blocks() == 1 ? 1 : 0;
  constexpr int kAhead = kTile.stages() - 1 - kPending;
  constexpr int kWindowVectors = WideTile::kPixels * kRowVectors;
  constexpr int kStageVectors = kWindowVectors + kOutputs * kRowVectors;
  extern __shared__ __align__(1024) uint4 ring[];

  const int pitch = step.output.pitch();
  const int across = divide_up(pitch, kOutputs);
  const int tile = step.backwards ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
  const int first_pixel = tile / across * WideTile::kPixels;
  const int first_output = tile % across * kOutputs;
  const int steps = WideTile::steps_of(step);
  const auto stage = [&](int index) { return ring + index % kTile.stages() * kStageVectors; };
  const auto fetch_weights = [&](int index) {
    const uint4* from = static_cast<const uint4*>(step.weights) +
                        (std::size_t{1} * index * across * kOutputs + first_output) * kRowVectors;
#pragma unroll
    for (int i = threadIdx.x, turn = 0; turn < kOutputs / kRowsAtOnce; i += kThreads, ++turn)
      start_copy(stage(index) + kWindowVectors + i, from + i);
  };
  /// Calls `use(its first sum, channel, place in the output)` for each of this lane's runs of channels.
  const auto for_each_run = [&](const auto& use) {
#pragma unroll
    for (int run = 0; run < 2 * kOutputs / kPanel; ++run) {
      const int pixel = first_pixel + warp_index() * 16 + run % 2 * 8 + lane_index() / 4;
      const int channel = first_output + PanelSums<kPanel>::channel_in(run / 2);
      if (pixel < step.pixels() && channel < pitch)
        use(run / 2 * 16 + run % 2 * 2, channel, pixel * pitch + channel);
    }
  };

  for (int index = 0; index < min(kAhead + 1, steps); ++index) fetch_weights(index);
  Windows windows(step, first_pixel);
  float sums[kOutputs / 2] = {};
  for_each_run([&](int first, int channel, int /*place*/) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const float2 bias = __ldg(reinterpret_cast<const float2*>(step.epilogue.bias + channel) + i);
      sums[first + 4 * i] = bias.x;
      sums[first + 4 * i + 1] = bias.y;
    }
  });
  await_previous_kernel();
  for (int index = 0; index <= kAhead; ++index) {
    if (index < steps) windows.fetch_next(stage(index));
    group_copies();
  }
  if (step.residual != nullptr) {
    Run residuals[2 * kOutputs / kPanel] = {};
    for_each_run([&](int first, int /*channel*/, int place) {
      residuals[first / 8 + first % 16 / 2] = Run::load(static_cast<const __half*>(step.residual) + place);
    });
    for_each_run([&](int first, int /*channel*/, int /*place*/) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const float2 pair = __half22float2(residuals[first / 8 + first % 16 / 2].pairs[i]);
        sums[first + 4 * i] += pair.x;
        sums[first + 4 * i + 1] += pair.y;
      }
    });
  }

  pin(sums);
  int index = 0;
#pragma unroll 1
  do {  // A loop that might not run would make the compiler copy the sums, and wait for each product.
    index == 0 ? await_copies<kAhead>() : await_copies<kAhead - 1>();
    publish_copies();
    __syncthreads();
    const std::uint64_t pixels = describe_rows(stage(index) + warp_index() / 4 * (kWindowVectors / 2));
    const std::uint64_t weights = describe_rows(stage(index) + kWindowVectors);
    open_products();
#pragma unroll
    for (int i = 0; i < WideTile::kDepth / kDepthStep; ++i)
      start_product(sums, pixels + 2 * i, weights + 2 * i);
    group_products();
    if (index > 0 && index + kAhead < steps) {
      windows.fetch_next(stage(index + kAhead));
      fetch_weights(index + kAhead);
    }
    if (index > 0) group_copies();
    await_products<kPending>();
  } while (++index < steps);
  await_products<0>();
  pin(sums);

  for_each_run([&](int first, int channel, int place) {
    Run run;
#pragma unroll
    for (int i = 0; i < 4; ++i)
      run.pairs[i] = __floats2half2_rn(sums[first + 4 * i], sums[first + 4 * i + 1]);
    activated(run, step.epilogue, channel).store(static_cast<__half*>(step.out) + place);
  });
}

}  // namespace

Kernel<MapStep> wide_convolution_kernel(WideTile tile) {
  return {tile.outputs == 256   ? wide_convolution<256>
          : tile.outputs == 128 ? wide_convolution<128>
                                : wide_convolution<64>};
}

}  // namespace mien::cuda
