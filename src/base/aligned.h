#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <new>

namespace mien {

/// Asks for transparent huge pages. If they are granted, filling a large block takes far fewer page faults.
inline void prefer_huge_pages(void* block, std::size_t bytes) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20U;
  if (bytes >= 4 * kHugePage && std::align(kHugePage, kHugePage, block, bytes) != nullptr)
    madvise(block, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

/// A host buffer that is aligned to a cache line, and only ever grows. Growing discards the content.
class AlignedFloats {
 public:
  static constexpr std::align_val_t kAlignment{64};

  float* reserve(std::size_t count) {
    if (count > capacity_) {
      capacity_ = 0;
      data_.reset();
      data_.reset(static_cast<float*>(::operator new(count * sizeof(float), kAlignment)));
      capacity_ = count;
    }
    return data_.get();
  }

  float* data() const { return data_.get(); }

 private:
  struct Release {
    void operator()(float* data) const { ::operator delete(data, kAlignment); }
  };

  std::unique_ptr<float, Release> data_;
  std::size_t capacity_ = 0;
};

}  // namespace mien
