#pragma once

#include <algorithm>

#include "backends/gles/gpu.h"
#include "compute/device.h"
#include "compute/scratch.h"

namespace mien::gles {

/// The GPU, queue and scratch that a queue's operations share. Any operation may overwrite all the scratch.
struct QueueContext {
  Gpu& gpu;
  compute::Queue& queue;
  compute::Scratch arena;
  compute::Scratch jobs;
  compute::Scratch results;

  Range reserve(compute::Scratch& scratch, std::size_t bytes) {
    return {scratch.reserve(queue, bytes), bytes};
  }

  template <typename T>
  Range put(compute::Scratch& scratch, const std::vector<T>& values) {
    return {scratch.mirror(queue, std::as_bytes(std::span(values))), values.size() * sizeof(T)};
  }

  template <typename T>
  std::vector<T> get(compute::Address address, std::size_t count) {
    std::vector<T> values(count);
    if (count > 0) gpu.download(address, std::as_writable_bytes(std::span(values)));
    return values;
  }

  /// `fill(list, capacity)` launches shaders that append to a list, which is a count followed by the items.
  /// It is called again if the capacity was too small.
  template <typename T, typename Fill>
  std::vector<T> gather(int capacity, const Fill& fill) {
    while (true) {
      const Range list = reserve(results, sizeof(int) + capacity * sizeof(T));
      gpu.launch(clear_launch({list.start, sizeof(int)}));
      fill(list, capacity);
      const int count = get<int>(list.start, 1)[0];
      if (count <= capacity) return get<T>(list.start + sizeof(int), count);
      capacity = count;
    }
  }
};

inline Range range_of(const compute::Matrix& matrix) {
  return {matrix.values, floats_of(matrix) * sizeof(float)};
}

/// Splits `count` items into runs of at most `most`, and calls `work(first, count)` for each.
template <typename Work>
void in_runs(int count, int most, const Work& work) {
  for (int first = 0; first < count; first += most) work(first, std::min(most, count - first));
}

}  // namespace mien::gles
