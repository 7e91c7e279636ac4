#pragma once

// The depthwise half of the separable kernels.

#include "backends/cuda/network/tensor_core.cuh"

namespace mien::cuda {

using OutputMode = Separable::OutputMode;

inline constexpr int kColumns = Separable::kColumns;
inline constexpr int kLanePixels = 4;

/// The pixel in row 0 that lies in a column of a strip; its x is past the width in the padding.
__device__ inline Pixel pixel_in(const Separable& job, int strip, int column) {
  const int joined = strip * job.advance + column - job.lead;
  const int image = joined / job.period;
  return {image, 0, joined >= 0 && image < job.images ? joined - image * job.period : INT_MAX};
}

/// Stores at `place` unless that is negative. Without a branch, the arithmetic of several stores interleaves.
template <int kPairs>
__device__ void store_at(const Halves<kPairs>& run, __half* row, int place) {
  unsigned words[kPairs];
  memcpy(words, &run, sizeof run);
#define MIEN_AT_PLACE "{.reg .pred p; .reg .b64 a; setp.ge.s32 p, %1, 0; mad.wide.s32 a, %1, 2, %0; @p "
  if constexpr (kPairs == 4) {
    asm volatile(MIEN_AT_PLACE "st.global.v4.b32 [a], {%2,%3,%4,%5};}" ::"l"(row), "r"(place), "r"(words[0]),
                 "r"(words[1]), "r"(words[2]), "r"(words[3]));
  } else {
    asm volatile(MIEN_AT_PLACE "st.global.v2.b32 [a], {%2,%3};}" ::"l"(row), "r"(place), "r"(words[0]),
                 "r"(words[1]));
  }
}

/// A lane's pixels in one row of the expanded map, with a neighbour on each side.
template <int kPairs>
struct Line {
  Halves<kPairs> pixels[kLanePixels + 2];

  /// Applies the activation, or zeroes a row that is not `inside` the map, and then fetches the neighbours.
  __device__ void finish(const float* slopes, int channel, const Clamp (&clamps)[kLanePixels], bool inside) {
    if (slopes != nullptr) {
      const auto own = Halves<kPairs>::from_floats(slopes + channel);
#pragma unroll
      for (int i = 1; i <= kLanePixels; ++i) pixels[i] = prelu(pixels[i], own);
    }
#pragma unroll
    for (int i = 1; i <= kLanePixels; ++i) pixels[i] = (inside ? clamps[i - 1] : Clamp())(pixels[i]);
#pragma unroll
    for (int i = 0; i < kPairs; ++i) {
      pixels[0].pairs[i] = __shfl_up_sync(kWholeWarp, pixels[kLanePixels].pairs[i], 4);
      pixels[kLanePixels + 1].pairs[i] = __shfl_down_sync(kWholeWarp, pixels[1].pairs[i], 4);
    }
  }
};

/// A lane's share of the depthwise convolution and the pool.
template <int kPairs, OutputMode kOutputMode>
class Filter {
 public:
  using Run = Halves<kPairs>;
  static constexpr int kStride = kOutputMode == OutputMode::kStrided ? 2 : 1;

  __device__ Filter(const Separable& job, int strip, int channel)
      : job_(job), parameters_(static_cast<const __half*>(job.taps) + channel) {
#pragma unroll
    for (int tap = 0; tap < 9; ++tap) taps_[tap] = Run::load(parameters_ + tap * job.output_pitch);
    bias_ = Run::load(parameters_ + 9 * job.output_pitch);
#pragma unroll
    for (int i = 0; i < kStores; ++i) {
      const int column = lane_index() / 4 * kLanePixels + i * kSpacing;
      Pixel pixel = pixel_in(job, strip, column);
      pixel.x /= kSpacing;
      const bool own = column >= job.lead && column < job.lead + job.advance;
      places_[i] = own && pixel.x < job.output.width ? pixel.place_in(job.output) + channel : -1;
    }
  }

  /// Takes row `y` of the wide map. Outputs above row `top` of the convolution belong to another band.
  __device__ void add(const Line<kPairs>& line, int y, int top) {
    if (kStride == 2 && y % 2 == 0) {
#pragma unroll
      for (int i = 0; i < kSums; ++i) current_[i] = plus(current_[i], line, i, 1);
      return;
    }
    if (y > top * kStride) {
      Run results[kSums];
#pragma unroll
      for (int i = 0; i < kSums; ++i) results[i] = plus(current_[i], line, i, 2);
      emit(results, (y - 1) / kStride);
    }
#pragma unroll
    for (int i = 0; i < kSums; ++i) {
      if constexpr (kStride == 1) current_[i] = plus(next_[i], line, i, 1);
      (kStride == 1 ? next_ : current_)[i] = plus(bias_, line, i, 0);
    }
  }

 private:
  static constexpr int kSums = kLanePixels / kStride;
  static constexpr int kSpacing = kOutputMode == OutputMode::kPlain ? 1 : 2;
  static constexpr int kStores = kLanePixels / kSpacing;

  __device__ Run plus(Run sum, const Line<kPairs>& line, int output, int ky) const {
#pragma unroll
    for (int kx = 0; kx < 3; ++kx) {
#pragma unroll
      for (int i = 0; i < kPairs; ++i) {
        sum.pairs[i] =
            __hfma2(line.pixels[output * kStride + kx].pairs[i], taps_[3 * ky + kx].pairs[i], sum.pairs[i]);
      }
    }
    return sum;
  }

  __device__ void emit(Run (&results)[kSums], int y) {
    if (job_.has_slopes) {
      const Run slopes = Run::load(parameters_ + 10 * job_.output_pitch);
#pragma unroll
      for (Run& result : results) result = prelu(result, slopes);
    }
    if constexpr (kOutputMode == OutputMode::kPooled) {
#pragma unroll
      for (int i = 0; i < kStores; ++i) {
        const Run pair = larger(results[2 * i], results[2 * i + 1]);
        results[i] = larger(pair, above_[i]);
        above_[i] = pair;
      }
      if (y % 2 == 0) return;
      y /= 2;
    }
    const Clamp clamp(job_.bounds);
    __half* row = static_cast<__half*>(job_.out) + y * job_.output_row;
#pragma unroll
    for (int i = 0; i < kStores; ++i) {
      store_at(clamp(results[i]), row, places_[i]);
    }
  }

  const Separable& job_;
  const __half* parameters_;
  Run taps_[9];
  Run bias_;
  Run current_[kSums] = {};  // The sums of the output row under way, and of the one below it.
  Run next_[kSums] = {};
  Run above_[kStores] = {};  // The upper half of a pool's window.
  int places_[kStores];
};

}  // namespace mien::cuda
