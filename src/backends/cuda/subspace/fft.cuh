#pragma once

// Fourier transforms that one thread does in its registers. Every index and twiddle is a constant, and the
// arithmetic for an output that nobody reads is never compiled.

#include <numbers>
#include <utility>

namespace mien::cuda {

/// A constexpr cosine, by its Taylor series.
constexpr double cosine_of_turns(double turns) {
  const double angle = 2 * std::numbers::pi * turns;
  double sum = 0;
  double term = 1;
  for (int power = 2; power <= 40; power += 2) {
    sum += term;
    term *= -angle * angle / (power * (power - 1));
  }
  return sum;
}

__device__ inline float2 times(float2 a, float2 b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }

template <int kSize, int kSign, int kIndex>
__device__ __forceinline__ void butterfly(float2* values) {
  constexpr auto kCosine = static_cast<float>(cosine_of_turns(1. * kIndex / kSize));
  constexpr auto kSine = static_cast<float>(kSign * cosine_of_turns(1. * kIndex / kSize - 0.25));
  const float2 even = values[kIndex];
  float2 odd = values[kIndex + kSize / 2];
  if constexpr (4 * kIndex == kSize) {
    odd = {-kSign * odd.y, kSign * odd.x};
  } else if constexpr (kIndex != 0) {
    odd = times(odd, {kCosine, kSine});
  }
  values[kIndex] = {even.x + odd.x, even.y + odd.y};
  values[kIndex + kSize / 2] = {even.x - odd.x, even.y - odd.y};
}

template <int kSize, int kSign, int... kIndexes>
__device__ __forceinline__ void butterflies(float2* values, std::integer_sequence<int, kIndexes...>) {
  (butterfly<kSize, kSign, kIndexes>(values), ...);
}

/// A Cooley-Tukey FFT, unscaled. kSign is the sign of the exponent.
template <int kSize, int kSign, int kStride = 1>
__device__ __forceinline__ void fft(const float2* in, float2* out) {
  if constexpr (kSize == 1) {
    out[0] = in[0];
  } else {
    fft<kSize / 2, kSign, 2 * kStride>(in, out);
    fft<kSize / 2, kSign, 2 * kStride>(in + kStride, out + kSize / 2);
    butterflies<kSize, kSign>(out, std::make_integer_sequence<int, kSize / 2>());
  }
}

}  // namespace mien::cuda
