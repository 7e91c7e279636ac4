#include "backends/cpu/network/quantized_weights.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace mien::cpu {
namespace {

constexpr int kOutputsAtOnce = graph::kChannelGroup;  // A constant count lets the compiler use vectors.

/// The largest factor for each output that keeps its weights in 16 bits, and their norm within the limit.
std::vector<float> weight_gains(const std::vector<float>& matrix, int pitch) {
  constexpr double kLargestCode = 32'000;
  constexpr double kLargestGain = 1e37;
  std::vector<float> gains(pitch);
  for (int first = 0; first < pitch; first += kOutputsAtOnce) {
    double squares[kOutputsAtOnce] = {};
    float peaks[kOutputsAtOnce] = {};
    for (std::size_t row = first; row < matrix.size(); row += pitch) {
      for (int i = 0; i < kOutputsAtOnce; ++i) {
        const float size = std::abs(matrix[row + i]);
        squares[i] += static_cast<double>(size) * size;
        peaks[i] = size > peaks[i] ? size : peaks[i];
      }
    }
    for (int i = 0; i < kOutputsAtOnce; ++i) {
      const double scale =
          std::max(peaks[i] / kLargestCode, std::sqrt(squares[i]) / (2 * QuantizedRows::kLength));
      gains[first + i] = static_cast<float>(1 / std::max(scale, 1 / kLargestGain));
    }
  }
  return gains;
}

std::vector<float> with_spare_outputs(const std::vector<float>& matrix, int outputs, int pitch) {
  std::vector<float> padded(matrix.size() / outputs * pitch);
  for (std::size_t row = 0; row < matrix.size() / outputs; ++row)
    std::copy_n(&matrix[row * outputs], outputs, &padded[row * pitch]);
  return padded;
}

std::int16_t nearest_code(float value) {
  // Adding this rounds a float to an integer, and leaves that in its low 16 bits.
  return static_cast<std::int16_t>(std::bit_cast<std::int32_t>(value + 0x1.8p23F));
}

void code_pairs(const float* low, const float* high, const float* gains, int count, CodePair* out) {
  for (int first = 0; first < count; first += kOutputsAtOnce) {
    CodePair pairs[kOutputsAtOnce];
    for (int i = 0; i < kOutputsAtOnce; ++i) {
      const float gain = gains[first + i];
      pairs[i] = {nearest_code(low[first + i] * gain), nearest_code(high[first + i] * gain)};
    }
    std::copy_n(pairs, kOutputsAtOnce, out + first);
  }
}

}  // namespace

QuantizedWeights::QuantizedWeights(const std::vector<float>& matrix, int outputs, int depth, int panel_width,
                                   int lanes) {
  const int pitch = round_up(outputs, graph::kChannelGroup);
  const std::vector<float> padded =
      pitch == outputs ? std::vector<float>() : with_spare_outputs(matrix, outputs, pitch);
  const std::vector<float>& weights = pitch == outputs ? matrix : padded;
  const std::vector<float> gains = weight_gains(weights, pitch);
  std::ranges::transform(gains, scales_.reserve(pitch), [](float gain) { return 1 / gain; });

  const int segments = static_cast<int>(matrix.size() / outputs / depth);
  const int segment_pairs = divide_up(depth, 2);
  const int pairs_in_blocks = depth / (2 * lanes) * lanes;
  pairs_ = segments * segment_pairs;
  codes_.reserve(static_cast<std::size_t>(pairs_) * pitch);
  const std::vector<float> nothing(pitch);
  for (int pair = 0; pair < pairs_; ++pair) {
    const float* segment = &weights[static_cast<std::size_t>(pair / segment_pairs) * depth * pitch];
    const int index = pair % segment_pairs;
    const bool in_block = index < pairs_in_blocks;
    const std::ptrdiff_t low = in_block ? 2 * index - index % lanes : 2 * index;
    const std::ptrdiff_t high = low + (in_block ? lanes : 1);
    for (int first = 0; first < pitch; first += panel_width) {
      const int width = std::min(panel_width, pitch - first);
      code_pairs(segment + low * pitch + first,
                 high < depth ? segment + high * pitch + first : nothing.data(), &gains[first], width,
                 codes() + std::ptrdiff_t{first} * pairs_ + std::ptrdiff_t{pair} * width);
    }
  }
}

}  // namespace mien::cpu
