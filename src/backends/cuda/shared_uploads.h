#pragma once

#include <mutex>

#include "backends/cuda/runtime.h"

namespace mien::cuda {

/// Deduplicates uploads: equal bytes share one buffer for as long as it is in use. So a detector's weights
/// serve all its input sizes. Threads may share it.
class SharedUploads {
 public:
  compute::Buffer upload(const Gpu& gpu, std::span<const std::byte> bytes);

 private:
  struct Upload {
    std::vector<std::byte> bytes;
    compute::Buffer buffer;
  };

  std::mutex mutex_;
  std::vector<std::weak_ptr<Upload>> uploads_;
};

}  // namespace mien::cuda
