#include "media/image/jpeg_scan.h"

#include <algorithm>

#include "base/byte_reader.h"
#include "base/wide_vectors.h"

namespace mien::media {
namespace {

/// Moves the bytes before the next marker to `plain`, without byte stuffing. Returns the marker, or -1.
int take_segment(std::string_view& rest, char*& plain) {
  for (;;) {
    const std::size_t at = rest.find('\xFF');
    if (at == std::string_view::npos || at + 1 == rest.size()) return -1;
    const int marker = static_cast<std::uint8_t>(rest[at + 1]);
    plain = std::copy_n(rest.data(), at + (marker == 0 ? 1 : 0), plain);
    rest.remove_prefix(at + 2);
    if (marker != 0) return marker;
  }
}

}  // namespace

bool JpegScan::take_data(std::span<const std::uint8_t> file_rest) {
  constexpr int kFirstRestart = 0xD0;
  constexpr int kRestartMarkers = 8;
  constexpr int kEndMarker = 0xD9;
  data_ = std::make_unique_for_overwrite<char[]>(file_rest.size() + JpegBlockReader::kSlackBytes);
  std::string_view rest = as_text(file_rest);
  char* end = data_.get();
  const std::int64_t total = std::int64_t{units().width} * units().height;
  const std::int64_t intervals = restart_interval > 0 ? divide_up(total, restart_interval) : 1;
  for (std::int64_t i = 0; i < intervals; ++i) {
    if (take_segment(rest, end) != (i + 1 == intervals ? kEndMarker : kFirstRestart + i % kRestartMarkers))
      return false;
    interval_ends_.push_back(8 * (end - data_.get()));
  }
  std::fill_n(end, JpegBlockReader::kSlackBytes, 0);
  // A block takes at least two bits, so a header alone cannot claim much memory.
  return 2 * total <= interval_ends_.back();
}

// libjpeg would take nearly twice as long to check the codes, which would hold back a GPU's decoder.
std::optional<PlainJpeg> as_plain_jpeg(std::span<const std::uint8_t> bytes) {
  const std::optional<JpegScan> scan = read_jpeg_scan(bytes);
  if (!scan) return std::nullopt;
  const auto skip_unit = [&](JpegBlockReader& reader, auto& /*dcs*/, int /*column*/, int /*row*/) {
    int blocks = scan->luma_blocks.width * scan->luma_blocks.height;
    for (const JpegComponent& component : scan->components) {
      for (int left = std::exchange(blocks, 1); left > 0; --left) {
        if (!reader.skip(component.dc, component.ac)) return false;
      }
    }
    return true;
  };
  return with_wide_vectors([&] { return scan->walk(skip_unit); }) ? std::optional(scan->picture)
                                                                  : std::nullopt;
}

}  // namespace mien::media
