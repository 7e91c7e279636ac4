#include "media/image/jpeg_codes.h"

#include <algorithm>

namespace mien::media {
namespace {

JpegCodes::Code code_of(int length, int symbol, bool is_ac) {
  constexpr int kLongestValue = 11;
  constexpr int kSixteenZeros = 0xF0;
  const int value_bits = is_ac ? symbol % 16 : symbol;
  const bool ends = is_ac && value_bits == 0 && symbol != kSixteenZeros;
  if (value_bits > kLongestValue || (ends && symbol != 0)) return {};
  return {{static_cast<std::uint8_t>(length + value_bits),
           static_cast<std::uint8_t>(ends ? JpegCodes::kEndOfBlock : symbol / 16 + 1)},
          value_bits};
}

}  // namespace

JpegCodes::JpegCodes(std::span<const std::uint8_t, 16> counts, std::span<const std::uint8_t> symbols,
                     bool is_ac) {
  constexpr int kLongest = 16;
  constexpr int kUnseenBits = kLongest - kShortBits;
  std::uint32_t begin = 0;
  auto symbol = symbols.begin();
  for (int length = 1; length <= kLongest; ++length) {
    for (int i = 0; i < counts[length - 1]; ++i) {
      const std::uint32_t end = begin + (1U << (kLongest - length));
      const Code code = code_of(length, *symbol++, is_ac);
      if (end >= 1U << kLongest || code.step.bits == 0) {  // No encoder writes such a table.
        *this = {};
        return;
      }
      if (length > kShortBits) long_.push_back({end, code});
      for (unsigned glance = begin >> kUnseenBits; length <= kShortBits && glance < end >> kUnseenBits;
           ++glance) {
        short_[glance] = code.step;
        value_bits_[glance] = code.value_bits;
      }
      begin = end;
    }
  }
  if (!is_ac) return;
  pair_codes();
  join_steps();
}

void JpegCodes::pair_codes() {
  constexpr unsigned kMask = (1U << kShortBits) - 1;
  constexpr int kMostValueBits = 7;
  for (unsigned glance = 0; glance <= kMask; ++glance) {
    std::uint8_t& bits = pair_bits_[glance];
    for (const int k : {0, 1}) {
      const unsigned rest = glance << bits & kMask;
      const Step step = short_[rest];
      if (step.bits == 0 || bits + step.bits > kShortBits || value_bits_[rest] > kMostValueBits) break;
      bits += step.bits;
      pairs_[glance].coefficients[k] = step.coefficients;
      pairs_[glance].values[k] =
          static_cast<std::int8_t>(value_of(rest >> (kShortBits - step.bits), value_bits_[rest]));
      if (step.coefficients == kEndOfBlock) break;
    }
  }
}

void JpegCodes::join_steps() {
  constexpr unsigned kMask = (1U << kShortBits) - 1;
  for (unsigned glance = 0; glance <= kMask; ++glance) {
    Step all = {0, 0};
    while (all.bits < kShortBits && all.coefficients < kBlockCoefficients) {
      const unsigned rest = glance << all.bits & kMask;
      const Step next = short_[rest];
      if (next.bits == 0 || all.bits + next.bits - value_bits_[rest] > kShortBits) break;
      all.bits += next.bits;
      all.coefficients += next.coefficients;
    }
    if (all.bits > 0) joined_[glance] = all;
  }
}

JpegCodes::Code JpegCodes::long_code(std::uint64_t window) const {
  const auto found = std::ranges::upper_bound(long_, window >> 48, {}, &LongCode::end);
  return found == long_.end() ? Code{} : found->code;
}

}  // namespace mien::media
