#include "backends/cuda/staging.h"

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
    std::memcpy(piece, &source[done], bytes);
    check(cudaMemcpyAsync(target + done, piece, bytes, cudaMemcpyHostToDevice, stream));
    check(cudaEventRecord(arrival, stream));
  }
}

}  // namespace mien::cuda
