#include "media/image/content_digest.h"

#include "base/byte_reader.h"
#include "base/sha256.h"
#include "base/text.h"

namespace mien::media {
namespace {

/// The file from its first scan on, or from the first segment that is out of order.
std::span<const std::uint8_t> jpeg_scans(std::span<const std::uint8_t> file) {
  constexpr std::uint8_t kStartOfScan = 0xDA;
  std::span rest = file.subspan(2);
  while (rest.size() >= 4 && rest[0] == 0xFF && rest[1] != kStartOfScan) {
    const std::size_t length = 2 + (rest[2] << 8 | rest[3]);
    if (length >= rest.size()) break;
    rest = rest.subspan(length);
  }
  return rest;
}

}  // namespace

std::string content_digest(std::span<const std::uint8_t> file, const Image& image, Size shown) {
  const std::string digest = sha256(as_text(file).starts_with("\xFF\xD8") ? jpeg_scans(file) : image.bytes());
  return sha256(bytes_of(fmt::format("{}x{} {}", shown.width, shown.height, digest)));
}

}  // namespace mien::media
