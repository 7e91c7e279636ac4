#include "backends/cuda/staging.h"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <unistd.h>

#include <algorithm>

namespace mien::cuda {

Staging::~Staging() {
  if (getpid() != process_) return;
  for (cudaEvent_t arrival : arrivals_) {
    if (arrival == nullptr) continue;
    cudaEventSynchronize(arrival);
    cudaEventDestroy(arrival);
  }
  if (ring_ != nullptr) cudaFreeHost(ring_);
}

void Staging::upload(std::span<const std::byte> source, std::byte* target, cudaStream_t stream) {
  if (ring_ == nullptr) check(cudaMallocHost(&ring_, kPieceBytes * arrivals_.size()));
  for (std::size_t done = 0; done < source.size();
       done += kPieceBytes, next_ = (next_ + 1) % arrivals_.size()) {
    cudaEvent_t& arrival = arrivals_[next_];
    check(arrival == nullptr ? cudaEventCreateWithFlags(&arrival, cudaEventDisableTiming)
                             : cudaEventSynchronize(arrival));
    std::byte* piece = static_cast<std::byte*>(ring_) + next_ * kPieceBytes;
    const std::size_t bytes = std::min(kPieceBytes, source.size() - done);
    constexpr std::size_t kShare = std::size_t{256} << 10U;
    const auto copy_share = [&](std::size_t at) {
      std::memcpy(piece + at, &source[done + at], std::min(kShare, bytes - at));
    };
    // Isolation keeps a waiting thread from starting on another caller's batch.
    tbb::this_task_arena::isolate([&] { tbb::parallel_for(std::size_t{0}, bytes, kShare, copy_share); });
    check(cudaMemcpyAsync(target + done, piece, bytes, cudaMemcpyHostToDevice, stream));
    check(cudaEventRecord(arrival, stream));
  }
}

}  // namespace mien::cuda
