#pragma once

// From a block's codes to its samples, at full size or shrunk. Most coefficients are 0, so each of the others
// adds its own pattern as it is read.

#include <cmath>
#include <numbers>

#include "media/image/jpeg_planes.h"
#include "media/image/jpeg_scan.h"

namespace mien::media {

using Floats4 = float __attribute__((vector_size(16)));

/// For each place in the zigzag order, the coefficient's index row by row.
inline constexpr auto kZigzag = [] {
  std::array<std::uint8_t, kBlockCoefficients> order{};
  int next = 0;
  for (int diagonal = 0; diagonal < 2 * kBlockSide - 1; ++diagonal) {
    for (int i = 0; i <= diagonal; ++i) {
      const int row = diagonal % 2 == 0 ? diagonal - i : i;
      if (row < kBlockSide && diagonal - row < kBlockSide) order[next++] = row * kBlockSide + diagonal - row;
    }
  }
  return order;
}();

/// The mean of a basis function of the one-dimensional DCT, over part `part` of a block's `parts`.
inline float mean_wave(int frequency, int part, int parts) {
  const int length = kBlockSide / parts;
  double sum = 0;
  for (int x = part * length; x < (part + 1) * length; ++x)
    sum += std::cos((2 * x + 1) * frequency * std::numbers::pi / (2 * kBlockSide));
  if (std::abs(sum) < 1e-9) return 0;  // Products of such rounding errors would be denormal, and slow.
  return static_cast<float>(sum / length / (frequency == 0 ? 2 * std::numbers::sqrt2 : 2));
}

/// Rounds 16 or 4 values around 0 to bytes around 128.
template <int kVectors>
std::array<std::uint8_t, 4 * kVectors> samples_of(const std::array<Floats4, kVectors>& values) {
  using Ints4 = std::int32_t __attribute__((vector_size(16)));
  std::array<std::uint8_t, 4 * kVectors> samples;
#pragma GCC unroll 4
  for (int i = 0; i < kVectors; ++i) {
    Floats4 level = values[i] + 128.5F;
    level = level > 0 ? level : 0;
    level = level < 255 ? level : 255;
    using Bytes16 = std::uint8_t __attribute__((vector_size(16)));
    const auto words = __builtin_bit_cast(Bytes16, __builtin_convertvector(level, Ints4));
    const Bytes16 bytes =
        __builtin_shufflevector(words, words, 0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12);
    std::memcpy(&samples[4 * i], &bytes, 4);
  }
  return samples;
}

/// Decodes a component's blocks to the means of kAcross by kDown rectangles.
template <int kAcross, int kDown>
class ShrunkBlock {
 public:
  explicit ShrunkBlock(const JpegComponent& component) : component_(&component) {
    for (int i = 0; i < kBlockCoefficients; ++i) {
      const auto [row, column] = std::div(kZigzag[i], kBlockSide);
      for (int at = 0; at < kAcross * kDown; ++at) {
        patterns_[i][at / 4][at % 4] = static_cast<float>(component.quantizers[kZigzag[i]]) *
                                       mean_wave(column, at % kAcross, kAcross) *
                                       mean_wave(row, at / kAcross, kDown);
      }
    }
  }

  /// Returns false if the block is damaged.
  bool decode(JpegBlockReader& reader, std::int16_t& dc, PlaneCursor target) const {
    Sums sums = {};
    const bool is_sound = reader.read(component_->dc, component_->ac, dc, [&](int index, float value) {
#pragma GCC unroll 4
      for (int i = 0; i < kVectors; ++i) sums[i] += patterns_[index][i] * value;
    });
    const auto samples = samples_of<kVectors>(sums);
#pragma GCC unroll 4
    for (std::ptrdiff_t y = 0; y < kDown; ++y)
      std::memcpy(target.samples + y * target.stride, &samples[y * kAcross], kAcross);
    return is_sound;
  }

 private:
  static constexpr int kVectors = kAcross * kDown / 4;
  using Sums = std::array<Floats4, kVectors>;

  const JpegComponent* component_;
  std::array<Sums, kBlockCoefficients> patterns_;
};

/// Decodes a component's blocks at full size. They must be sound.
class FullBlock {
 public:
  explicit FullBlock(const JpegComponent& component) : component_(&component) {
    for (int i = 0; i < kBlockCoefficients; ++i) {
      waves_[i / kBlockSide][i % kBlockSide] = mean_wave(i / kBlockSide, i % kBlockSide, kBlockSide);
      for (int x = 0; x < kBlockSide; ++x) {
        patterns_[i][x / 4][x % 4] = static_cast<float>(component.quantizers[kZigzag[i]]) *
                                     mean_wave(kZigzag[i] % kBlockSide, x, kBlockSide);
      }
    }
  }

  void decode(JpegBlockReader& reader, std::int16_t& dc, PlaneCursor target) const {
    std::array<Row, kBlockSide> rows;  // Each is transformed across, and not yet down.
#pragma GCC unroll 8
    for (Row& row : rows) row = {};
    reader.read(component_->dc, component_->ac, dc, [&](int index, float value) {
      add(rows[kZigzag[index] / kBlockSide], patterns_[index], value);
    });
    // Even waves are symmetric, and odd ones antisymmetric.
    for (std::ptrdiff_t y = 0; y < kBlockSide / 2; ++y) {
      std::array<Row, 2> parts = {};
#pragma GCC unroll 8
      for (int frequency = 0; frequency < kBlockSide; ++frequency)
        add(parts[frequency % 2], rows[frequency], waves_[frequency][y]);
      const auto& [even, odd] = parts;
      const auto samples =
          samples_of<4>({even[0] + odd[0], even[1] + odd[1], even[0] - odd[0], even[1] - odd[1]});
      std::memcpy(target.samples + y * target.stride, samples.data(), kBlockSide);
      std::memcpy(target.samples + (kBlockSide - 1 - y) * target.stride, &samples[kBlockSide], kBlockSide);
    }
  }

 private:
  using Row = std::array<Floats4, 2>;
  static void add(Row& sum, const Row& row, float weight) {
    sum[0] += row[0] * weight;
    sum[1] += row[1] * weight;
  }

  const JpegComponent* component_;
  std::array<Row, kBlockCoefficients> patterns_;
  std::array<std::array<float, kBlockSide>, kBlockSide> waves_;
};

}  // namespace mien::media
