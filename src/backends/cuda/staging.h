#pragma once

#include <array>

#include "backends/cuda/runtime.h"

namespace mien::cuda {

/// Uploads through pinned memory that several threads fill. The driver copies pageable memory on one thread,
/// which takes ten times as long as the bus does.
class Staging {
 public:
  static constexpr std::size_t kLeastBytes = std::size_t{1} << 20U;

  explicit Staging(const Gpu& gpu) : process_(gpu.process) {}
  ~Staging();
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;

  /// `source` may be reused as soon as this returns.
  void upload(std::span<const std::byte> source, std::byte* target, cudaStream_t stream);

 private:
  static constexpr std::size_t kPieceBytes = std::size_t{4} << 20U;

  int process_;
  void* ring_ = nullptr;
  std::array<cudaEvent_t, 2> arrivals_{};  // Signalled when each piece's last copy has arrived.
  std::size_t next_ = 0;
};

}  // namespace mien::cuda
