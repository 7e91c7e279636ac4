#include "backends/cuda/shared_uploads.h"

namespace mien::cuda {

compute::Buffer SharedUploads::upload(const Gpu& gpu, std::span<const std::byte> bytes) {
  constexpr std::size_t kMostBytes = std::size_t{32} << 20U;  // The host keeps a copy to compare with.
  if (bytes.empty() || bytes.size() > kMostBytes) return gpu.upload(bytes);
  const std::lock_guard lock(mutex_);
  std::erase_if(uploads_, [](const std::weak_ptr<Upload>& known) { return known.expired(); });
  for (const std::weak_ptr<Upload>& known : uploads_) {
    const std::shared_ptr<Upload> same = known.lock();
    if (same && same->bytes.size() == bytes.size() &&
        std::memcmp(same->bytes.data(), bytes.data(), bytes.size()) == 0)
      return {same, same->buffer.get()};
  }
  const auto added = std::make_shared<Upload>(Upload{{bytes.begin(), bytes.end()}, gpu.upload(bytes)});
  uploads_.push_back(added);
  return {added, added->buffer.get()};
}

}  // namespace mien::cuda
