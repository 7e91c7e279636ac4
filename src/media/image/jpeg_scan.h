#pragma once

// Checks a baseline JPEG's scan by walking its Huffman codes, without decoding any value. libjpeg takes
// nearly twice as long for that, which would hold back a GPU's decoder.

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace mien::media {

/// A Huffman table, for stepping over coefficients.
class JpegCodes {
 public:
  struct Step {
    std::uint8_t bits = 0;  ///< The length of the code and its value; 0 if there is no such code.
    std::uint8_t coefficients = 0;
  };
  static constexpr std::uint8_t kEndOfBlock = 128;

  JpegCodes() = default;
  /// `counts` has the number of codes of each length from 1, and `symbols` at least their sum.
  JpegCodes(std::span<const std::uint8_t, 16> counts, std::span<const std::uint8_t> symbols, bool is_ac);

  /// The step over the code in the highest bits of `window`.
  Step step(std::uint64_t window) const {
    const Step quick = short_[window >> (64 - kShortBits)];
    return quick.bits != 0 ? quick : long_step(window);
  }

  /// The step over as many codes as one table lookup covers, excluding any that may belong to the next block.
  Step stride(std::uint64_t window, int coefficients_left) const {
    const Step several = joined_[window >> (64 - kShortBits)];
    return several.coefficients % kEndOfBlock < coefficients_left ? several : step(window);
  }

 private:
  static constexpr int kShortBits = 11;

  struct LongCode {
    std::uint32_t end = 0;  ///< The first 16-bit prefix after this code.
    Step step;
  };
  /// `lengths` are those of the codes in `short_`.
  void join_steps(std::span<const std::uint8_t> lengths);
  Step long_step(std::uint64_t window) const;

  std::array<Step, 1 << kShortBits> short_ = {};
  std::array<Step, 1 << kShortBits> joined_ = {};
  std::vector<LongCode> long_;
};

struct JpegScan {
  struct Block {
    const JpegCodes* dc = nullptr;
    const JpegCodes* ac = nullptr;
  };
  std::vector<Block> unit;  ///< The blocks of a minimum coded unit.
  std::int64_t units = 0;
  std::int64_t restart_interval = 0;
};

/// Whether `bytes` begin with exactly this scan, and the end marker follows.
bool is_whole_scan(const JpegScan& scan, std::span<const std::uint8_t> bytes);

}  // namespace mien::media
