#pragma once

#include <vector>

#include "base/aligned.h"
#include "compute/subspace.h"

namespace mien::embed {

/// A matrix that owns its memory on a device.
class DeviceMatrix : public compute::Matrix {
 public:
  DeviceMatrix() = default;

  /// The values start undefined.
  DeviceMatrix(compute::Queue& queue, int rows, int columns) : Matrix{{}, rows, columns} {
    buffer_ = queue.allocate(floats_of(*this) * sizeof(float));
    values = {buffer_.get()};
  }

  DeviceMatrix(compute::Queue& queue, std::span<const float> content, int columns)
      : DeviceMatrix(queue, static_cast<int>(content.size() / columns), columns) {
    queue.upload(std::as_bytes(content), values);
  }

 private:
  compute::Buffer buffer_;
};

inline std::vector<float> download(compute::Queue& queue, const compute::Matrix& matrix) {
  std::vector<float> values;
  values.reserve(floats_of(matrix));
  prefer_huge_pages(values.data(), values.capacity() * sizeof(float));
  values.resize(floats_of(matrix));
  queue.download(matrix.values, std::as_writable_bytes(std::span(values)));
  return values;
}

}  // namespace mien::embed
