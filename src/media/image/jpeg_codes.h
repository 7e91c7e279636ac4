#pragma once

// The Huffman codes of a baseline JPEG.

#include <endian.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace mien::media {

inline constexpr int kBlockSide = 8;
inline constexpr int kBlockCoefficients = kBlockSide * kBlockSide;

/// A Huffman table, for reading coefficients or stepping over them.
class JpegCodes {
 public:
  struct Step {
    std::uint8_t bits = 0;  ///< The length of the code and its value; 0 if there is no such code.
    std::uint8_t coefficients = kNoSuchCode;
  };
  struct Code {
    Step step;
    int value_bits = 0;
  };
  static constexpr std::uint8_t kEndOfBlock = 128;
  static constexpr std::uint8_t kNoSuchCode = 255;

  JpegCodes() = default;
  /// `counts` has the number of codes of each length from 1, and `symbols` at least their sum.
  JpegCodes(std::span<const std::uint8_t, 16> counts, std::span<const std::uint8_t> symbols, bool is_ac);

  /// The code in the highest bits of `window`.
  Code code(std::uint64_t window) const {
    const std::size_t glance = window >> (64 - kShortBits);
    if (short_[glance].bits == 0) [[unlikely]]
      return long_code(window);
    return {short_[glance], value_bits_[glance]};
  }

  /// The step over as many codes as one table lookup covers, excluding any that may belong to the next block.
  Step stride(std::uint64_t window, int coefficients_left) const {
    const Step several = joined_[window >> (64 - kShortBits)];
    return several.coefficients % kEndOfBlock < coefficients_left ? several : code(window).step;
  }

 private:
  friend class JpegBlockReader;
  static constexpr int kShortBits = 11;

  /// The value of `bits` bits at the low end of `word`. One whose first bit is 0 is negative.
  static int value_of(std::uint64_t word, int bits) {
    const int mask = (1 << bits) - 1;
    const int raw = static_cast<int>(word) & mask;
    return raw - (mask & (2 * raw - mask) >> 31);
  }

  struct LongCode {
    std::uint32_t end = 0;  ///< The first 16-bit prefix after this code.
    Code code;
  };
  /// One or two codes that lie within kShortBits, with their values. A missing second adds 0 to both.
  struct Pair {
    std::array<std::uint8_t, 2> coefficients = {};
    std::array<std::int8_t, 2> values = {};
  };
  void pair_codes();
  void join_steps();
  __attribute__((noinline, pure)) Code long_code(std::uint64_t window) const;

  std::array<Step, 1 << kShortBits> short_;
  std::array<std::uint8_t, 1 << kShortBits> value_bits_ = {};
  std::array<std::uint8_t, 1 << kShortBits> pair_bits_ = {};  // 0 where there is no pair.
  std::array<Pair, 1 << kShortBits> pairs_;
  std::array<Step, 1 << kShortBits> joined_;
  std::vector<LongCode> long_;
};

/// Reads blocks from a scan without byte stuffing. It reads up to kSlackBytes past a unit's start, unchecked.
///
/// Each code's place depends on the one before, so the speed is set by that chain: a shift, a table lookup
/// and another shift. So a lookup takes two codes where it can, and one refill serves five lookups.
class JpegBlockReader {
 public:
  static constexpr std::size_t kSlackBytes = 2048;

  /// `position` is in bits.
  JpegBlockReader(const char* bytes, std::int64_t position) : bytes_(bytes), next_(bytes + position / 8) {
    refill();
    drop(position % 8);
  }

  std::int64_t position() const { return 8 * (next_ - bytes_) - held_; }

  /// Calls `use(index, value)` for each coefficient that is not 0, by its index in zigzag order, and perhaps
  /// for others. `dc` is the component's last DC coefficient, and is updated. Returns false if the block is
  /// damaged.
  template <typename Use>
  bool read(const JpegCodes& dc_codes, const JpegCodes& ac_codes, std::int16_t& dc, const Use& use) {
    constexpr int kShortBits = JpegCodes::kShortBits;
    int last = -1;
    dc = static_cast<std::int16_t>(dc + take(dc_codes, last));
    use(0, static_cast<float>(dc));
    while (last < kLast) {
      refill();
#pragma GCC unroll 5
      for (int i = 0; i < kRefilledBits / kShortBits; ++i) {
        const std::size_t glance = window_ >> (64 - kShortBits);
        const unsigned bits = ac_codes.pair_bits_[glance];
        const JpegCodes::Pair& pair = ac_codes.pairs_[glance];
        // After the last coefficient, a second code would be the next block's.
        if (bits == 0 || last + pair.coefficients[0] == kLast) [[unlikely]] {
          const auto value = static_cast<float>(take(ac_codes, last));
          use(last & kLast, value);
          break;
        }
        drop(bits);
#pragma GCC unroll 2
        for (int k = 0; k < 2; ++k) {
          last += pair.coefficients[k];
          use(last & kLast, kFloats[static_cast<std::uint8_t>(pair.values[k])]);
        }
        if (last >= kLast) break;
      }
    }
    return ends_block(last);
  }

  /// The same, without the values.
  bool skip(const JpegCodes& dc_codes, const JpegCodes& ac_codes) {
    int last = -1;
    take(dc_codes, last);
    while (last < kLast) {
      const JpegCodes::Step step = ac_codes.stride(window_, kLast - last);
      last += step.coefficients;
      refill();
      drop(step.bits);
    }
    return ends_block(last);
  }

 private:
  static constexpr int kLast = kBlockCoefficients - 1;
  static constexpr int kRefilledBits = 56;
  /// Each signed byte, which is quicker to load than to convert.
  static constexpr auto kFloats = [] {
    std::array<float, 256> floats{};
    for (int i = 0; i < 256; ++i) floats[i] = static_cast<std::int8_t>(i);
    return floats;
  }();

  static bool ends_block(int last) {
    return last == kLast || (last >= JpegCodes::kEndOfBlock && last < JpegCodes::kEndOfBlock + kLast);
  }

  void refill() {
    std::uint64_t more = 0;
    std::memcpy(&more, next_, sizeof more);
    window_ |= be64toh(more) >> held_;
    next_ += (63 - held_) / 8;
    held_ |= kRefilledBits;
  }
  void drop(unsigned bits) {
    window_ <<= bits;
    held_ -= bits;
  }
  /// Takes any code, advances `last` to its coefficient's index, and returns its value.
  int take(const JpegCodes& codes, int& last) {
    refill();
    const JpegCodes::Code code = codes.code(window_);
    const int value = JpegCodes::value_of(window_ >> (-code.step.bits & 63), code.value_bits);
    drop(code.step.bits);
    last += code.step.coefficients;
    return value;
  }

  const char* bytes_;
  const char* next_;
  std::uint64_t window_ = 0;
  unsigned held_ = 0;
};

}  // namespace mien::media
