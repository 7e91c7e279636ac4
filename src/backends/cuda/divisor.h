#pragma once

#include <bit>
#include <cstdint>

#include "base/portable.h"

namespace mien::cuda {

/// Divides numbers below 2^31 with one multiplication, whereas a GPU's division takes twenty instructions.
class Divisor {
 public:
  Divisor() = default;
  explicit Divisor(int value)
      : value_(value),
        shift_(31 + static_cast<int>(std::bit_width(value - 1U))),
        factor_(static_cast<std::uint32_t>(((std::uint64_t{1} << shift_) + value - 1) / value)) {}

  struct Result {
    int quotient;
    int remainder;
  };
  MIEN_PORTABLE Result divide(int number) const {
    const auto quotient =
        static_cast<int>(std::uint64_t{factor_} * static_cast<std::uint32_t>(number) >> shift_);
    return {quotient, number - quotient * value_};
  }

 private:
  int value_ = 1;
  int shift_ = 0;
  std::uint32_t factor_ = 1;
};

}  // namespace mien::cuda
