#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/error.h"
#include "base/text.h"

namespace mien {

/// Reads the fields of a binary file in turn. Going past its end throws "the FORMAT data is cut off".
class ByteReader {
 public:
  enum class Order { kBigEndian, kLittleEndian };

  ByteReader(std::span<const std::uint8_t> bytes, const char* format, Order order = Order::kBigEndian)
      : rest_(bytes), format_(format), order_(order) {}

  std::span<const std::uint8_t> rest() const { return rest_; }
  bool at_end() const { return rest_.empty(); }

  std::span<const std::uint8_t> take(std::uint64_t count) {
    if (count > rest_.size()) fail("the {} data is cut off", format_);
    const std::span<const std::uint8_t> taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }

  ByteReader part(std::uint64_t count) { return {take(count), format_, order_}; }

  /// A reader that starts `offset` bytes further on.
  ByteReader at(std::uint64_t offset) const {
    ByteReader later = *this;
    later.take(offset);
    return later;
  }

  std::uint64_t number(std::size_t bytes) {
    const std::span<const std::uint8_t> digits = take(bytes);
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < bytes; ++i)
      value = value << 8 | digits[order_ == Order::kBigEndian ? i : bytes - 1 - i];
    return value;
  }

  std::string_view text(std::uint64_t count) { return as_text(take(count)); }

  /// Reads up to a zero byte, which is consumed, or to the end.
  std::string_view terminated_text() {
    const std::string_view found = as_text(rest_).substr(0, as_text(rest_).find('\0'));
    take(found.size() + (found.size() < rest_.size() ? 1 : 0));
    return found;
  }

  /// Consumes `signature` if it comes next.
  bool skip(std::string_view signature) {
    if (!as_text(rest_).starts_with(signature)) return false;
    take(signature.size());
    return true;
  }

 private:
  std::span<const std::uint8_t> rest_;
  const char* format_;
  Order order_;
};

}  // namespace mien
