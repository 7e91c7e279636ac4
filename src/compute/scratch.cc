#include "compute/scratch.h"

namespace mien::compute {

Address Scratch::reserve(Queue& queue, std::size_t bytes) {
  if (bytes > capacity_) {
    queue.finish();
    buffer_.reset();
    capacity_ = 0;
    const std::size_t with_headroom = bytes + bytes / 4;
    buffer_ = queue.allocate(with_headroom);
    capacity_ = with_headroom;
  }
  return {buffer_.get()};
}

Address Scratch::mirror(Queue& queue, std::span<const std::byte> bytes) {
  if (queue.reads_host_memory()) return host_address(bytes.data());
  const Address address = reserve(queue, bytes.size());
  queue.upload(bytes, address);
  return address;
}

}  // namespace mien::compute
