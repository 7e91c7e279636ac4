#include "backends/cpu/subspace/fourier.h"

#include <numbers>

#include "backends/cpu/parallel.h"

namespace mien::cpu {

FourierPlan::FourierPlan(int size, compute::Direction direction) : length(size), places(size), roots(size) {
  for (int i = 1; i < length; ++i) places[i] = places[i / 2] / 2 + i % 2 * (length / 2);
  if (direction == compute::Direction::kInverse) std::reverse(places.begin() + 1, places.end());
  for (int i = 0; i < length; ++i) roots[i] = std::polar(1., -2 * std::numbers::pi * i / length);
}

const FourierPlan& Fourier::plan_for(int length, compute::Direction direction) {
  return plans_.try_emplace({length, direction}, length, direction).first->second;
}

void Fourier::fft2(float* values, int count, Size size, compute::Direction direction, int threads) {
  constexpr int kLeastShare = 128 * 128;  // Fewer values are not worth moving to another core.
  const FourierPlan& across = plan_for(size.width, direction);
  const FourierPlan& down = plan_for(size.height, direction);
  const std::ptrdiff_t line_floats = std::ptrdiff_t{2} * kernels_.lanes * std::max(size.width, size.height);
  float* const scratch = scratch_.reserve(line_floats * threads);

  const auto run_share = [&](std::ptrdiff_t index, int phase, int part, int parts, int thread) {
    float* grid = values + 2 * index * size.width * size.height;
    float* lines = scratch + thread * line_floats;
    const int strips = (phase == 0 ? size.height : size.width) / kernels_.lanes;
    for (int strip = part_start(strips, part, parts); strip < part_start(strips, part + 1, parts); ++strip) {
      const std::ptrdiff_t offset = std::ptrdiff_t{2} * strip * kernels_.lanes;
      if (phase == 0) {
        kernels_.rows(across, grid + offset * size.width, lines);
      } else {
        kernels_.columns(down, grid + offset, size.width, lines);
      }
    }
  };

  // Each thread takes whole grids, which then stay in its core's cache, unless splitting each grid would use
  // more threads.
  const int sharers = std::min(threads, size.width * size.height / kLeastShare);
  if (count < sharers) {
    const auto work = [&](int phase, int part, int thread) {
      run_share(phase / 2, phase % 2, part, sharers, thread);
    };
    return for_each_phase(2 * count, sharers, std::cref(work));
  }
  const int parts = std::min(count, threads);
  const auto work = [&](int part) {
    for (int index = part; index < count; index += parts) {
      for (const int phase : {0, 1}) run_share(index, phase, 0, 1, part);
    }
  };
  for_each_part(parts, std::cref(work));
}

}  // namespace mien::cpu
