#pragma once

#include <cstddef>
#include <memory>

#include "base/portable.h"
#include "mien/error.h"

namespace mien::compute {

/// The device's memory ran out. The work may succeed in smaller batches.
class OutOfMemory : public Error {
 public:
  explicit OutOfMemory(const std::string& message) : Error(Kind::kResource, message) {}
};

/// An address in a device's memory. Only its back end may dereference it.
struct Address {
  void* block = nullptr;
  std::size_t offset = 0;  ///< In bytes.

  Address operator+(std::size_t bytes) const { return {block, offset + bytes}; }
  bool operator==(const Address&) const = default;

  /// For back ends whose blocks are pointers.
  template <typename T>
  MIEN_PORTABLE T* as() const {
    return reinterpret_cast<T*>(static_cast<char*>(block) + offset);
  }
};

/// Owns a block of a device's memory.
using Buffer = std::shared_ptr<void>;

}  // namespace mien::compute
