#include "media/image/jpeg_scan.h"

#include <endian.h>

#include <algorithm>
#include <cstring>
#include <string_view>

namespace mien::media {
namespace {

constexpr int kBlockCoefficients = 64;
constexpr std::size_t kSlackBytes = 256;  // More than one block's codes and a window.

JpegCodes::Step step_of(int length, int symbol, bool is_ac) {
  constexpr int kLongestValue = 11;
  constexpr int kSixteenZeros = 0xF0;
  const int value_bits = is_ac ? symbol % 16 : symbol;
  const bool ends = is_ac && value_bits == 0 && symbol != kSixteenZeros;
  if (value_bits > kLongestValue || (ends && symbol != 0)) return {};
  return {static_cast<std::uint8_t>(length + value_bits),
          static_cast<std::uint8_t>(ends ? JpegCodes::kEndOfBlock : symbol / 16 + 1)};
}

/// Moves the bytes before the next marker to `plain`, without byte stuffing. Returns the marker, or -1.
int take_segment(std::string_view& rest, std::vector<char>& plain) {
  plain.clear();
  for (;;) {
    const std::size_t at = rest.find('\xFF');
    if (at == std::string_view::npos || at + 1 == rest.size()) return -1;
    const int marker = static_cast<std::uint8_t>(rest[at + 1]);
    plain.insert(plain.end(), rest.begin(), rest.begin() + at + (marker == 0 ? 1 : 0));
    rest.remove_prefix(at + 2);
    if (marker != 0) return marker;
  }
}

/// Whether `units` minimum coded units end in the last of `size` bytes. Padding must follow those bytes.
bool fills(const JpegScan& scan, std::int64_t units, const char* bytes, std::ptrdiff_t size) {
  const char* next = bytes;
  std::uint64_t window = 0;
  unsigned held = 0;
  const auto step_over = [&](const auto& look) {
    std::uint64_t more = 0;
    std::memcpy(&more, next, sizeof more);
    window |= be64toh(more) >> held;
    next += (63 - held) / 8;
    const JpegCodes::Step step = look(window);
    window <<= step.bits;
    held = (held | 56) - step.bits;
    return step.bits == 0 ? 2 * JpegCodes::kEndOfBlock : step.coefficients;
  };
  const auto spare_bits = [&] { return 8 * (size - (next - bytes)) + held; };
  for (; units > 0; --units) {
    for (const JpegScan::Block& block : scan.unit) {
      int coefficients = step_over([&](std::uint64_t bits) { return block.dc->step(bits); });
      while (coefficients < kBlockCoefficients)
        coefficients += step_over(
            [&](std::uint64_t bits) { return block.ac->stride(bits, kBlockCoefficients - coefficients); });
      const bool ended = coefficients == kBlockCoefficients || coefficients / JpegCodes::kEndOfBlock == 1;
      if (!ended || spare_bits() < 0) return false;
    }
  }
  return spare_bits() < 8;
}

}  // namespace

JpegCodes::JpegCodes(std::span<const std::uint8_t, 16> counts, std::span<const std::uint8_t> symbols,
                     bool is_ac) {
  constexpr int kLongest = 16;
  constexpr int kUnseenBits = kLongest - kShortBits;
  std::array<std::uint8_t, 1 << kShortBits> lengths = {};
  std::uint32_t begin = 0;
  auto symbol = symbols.begin();
  for (int length = 1; length <= kLongest; ++length) {
    for (int i = 0; i < counts[length - 1]; ++i) {
      const std::uint32_t end = begin + (1U << (kLongest - length));
      const Step step = step_of(length, *symbol++, is_ac);
      if (end >= 1U << kLongest || step.bits == 0) {  // No encoder writes such a table.
        *this = {};
        return;
      }
      if (length > kShortBits) {
        long_.push_back({end, step});
      } else {
        std::fill(short_.begin() + (begin >> kUnseenBits), short_.begin() + (end >> kUnseenBits), step);
        std::fill(lengths.begin() + (begin >> kUnseenBits), lengths.begin() + (end >> kUnseenBits), length);
      }
      begin = end;
    }
  }
  if (is_ac) join_steps(lengths);
}

void JpegCodes::join_steps(std::span<const std::uint8_t> lengths) {
  constexpr unsigned kMask = (1U << kShortBits) - 1;
  for (unsigned glance = 0; glance <= kMask; ++glance) {
    Step& all = joined_[glance];
    while (all.bits < kShortBits && all.coefficients < kBlockCoefficients) {
      const unsigned rest = glance << all.bits & kMask;
      const Step next = short_[rest];
      if (next.bits == 0 || all.bits + lengths[rest] > kShortBits) break;
      all.bits += next.bits;
      all.coefficients += next.coefficients;
    }
    if (all.bits == 0) all.coefficients = kBlockCoefficients;  // Never taken.
  }
}

JpegCodes::Step JpegCodes::long_step(std::uint64_t window) const {
  const auto found = std::ranges::upper_bound(long_, window >> 48, {}, &LongCode::end);
  return found == long_.end() ? Step{} : found->step;
}

bool is_whole_scan(const JpegScan& scan, std::span<const std::uint8_t> bytes) {
  constexpr int kFirstRestart = 0xD0;
  constexpr int kRestartMarkers = 8;
  constexpr int kEndMarker = 0xD9;
  std::string_view rest(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  std::vector<char> plain;
  plain.reserve(bytes.size() + kSlackBytes);
  const std::int64_t interval = scan.restart_interval > 0 ? scan.restart_interval : scan.units;
  for (std::int64_t done = 0; done < scan.units; done += interval) {
    const bool is_last = done + interval >= scan.units;
    if (take_segment(rest, plain) !=
        (is_last ? kEndMarker : kFirstRestart + done / interval % kRestartMarkers))
      return false;
    const std::ptrdiff_t size = std::ssize(plain);
    plain.resize(size + kSlackBytes);
    if (!fills(scan, std::min(interval, scan.units - done), plain.data(), size)) return false;
  }
  return true;
}

}  // namespace mien::media
