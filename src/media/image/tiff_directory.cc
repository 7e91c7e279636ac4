#include "media/image/tiff_directory.h"

#include <algorithm>
#include <array>

namespace mien::media {
namespace {

constexpr int kSubDirectoriesTag = 330;

bool describes_a_sensor(const TiffDirectory& directory) {
  constexpr int kPhotometricTag = 262;
  constexpr std::uint64_t kColourFilterArray = 32803;
  constexpr std::uint64_t kLinearRaw = 34892;
  constexpr std::array kSensorTags = {33422, 50706, 50740};  // CFAPattern, DNGVersion and DNGPrivateData.
  const std::uint64_t model = directory.number(kPhotometricTag).value_or(0);
  return model == kColourFilterArray || model == kLinearRaw ||
         std::ranges::any_of(kSensorTags, [&](int tag) { return directory.number(tag).has_value(); });
}

}  // namespace

TiffDirectory::TiffDirectory(std::span<const std::uint8_t> bytes)
    : file_(bytes, "TIFF",
            as_text(bytes).starts_with("II") ? ByteReader::Order::kLittleEndian
                                             : ByteReader::Order::kBigEndian),
      word_(file_.at(2).number(2) == '+' ? 8 : 4),
      offset_(file_.at(word_).number(word_)) {}

TiffDirectory TiffDirectory::at(std::uint64_t offset) const {
  TiffDirectory other = *this;
  other.offset_ = offset;
  return other;
}

std::optional<TiffDirectory> TiffDirectory::next() const {
  ByteReader entries = file_.at(offset_);
  entries.take(entries.number(word_ == 8 ? 8 : 2) * (4 + 2 * word_));
  const std::uint64_t offset = entries.number(word_);
  return offset != 0 ? std::optional(at(offset)) : std::nullopt;
}

std::optional<TiffDirectory::Values> TiffDirectory::find(int tag) const {
  constexpr std::array<std::size_t, 19> kBytesOfType = {1, 1, 1, 2, 4, 8, 1, 1, 2, 4,
                                                        8, 4, 8, 4, 1, 1, 8, 8, 8};
  constexpr std::uint64_t kMaxTags = 0xFFFF;
  ByteReader entries = file_.at(offset_);
  for (std::uint64_t left = std::min(entries.number(word_ == 8 ? 8 : 2), kMaxTags); left > 0; --left) {
    ByteReader entry = entries.part(4 + 2 * word_);
    if (static_cast<int>(entry.number(2)) != tag) continue;
    const std::uint64_t type = entry.number(2);
    const std::uint64_t count = entry.number(word_);
    if (type >= kBytesOfType.size() || count > file_.rest().size()) return std::nullopt;
    const std::size_t each = kBytesOfType[type];
    return Values{count * each <= word_ ? entry : file_.at(entry.number(word_)), count, each};
  }
  return std::nullopt;
}

std::optional<std::uint64_t> TiffDirectory::number(int tag, std::uint64_t index) const {
  const std::optional<Values> values = find(tag);
  if (!values || index >= values->count) return std::nullopt;
  return values->first.at(index * values->bytes_each).number(values->bytes_each);
}

std::span<const std::uint8_t> TiffDirectory::bytes(int tag) const {
  std::optional<Values> values = find(tag);
  return values ? values->first.take(values->count * values->bytes_each) : std::span<const std::uint8_t>();
}

Orientation TiffDirectory::orientation() const {
  constexpr int kOrientationTag = 274;
  return orientation_of_tag(number(kOrientationTag).value_or(0));
}

bool TiffDirectory::is_preview() const {
  constexpr int kKindTag = 254;
  return (number(kKindTag).value_or(0) & 1) != 0;
}

bool is_camera_raw(std::span<const std::uint8_t> tiff) {
  constexpr int kDirectoriesTried = 4;
  try {
    ByteReader mark = ByteReader(tiff, "TIFF").at(8);
    std::optional<TiffDirectory> page(tiff);
    const bool has_pixels_there = page->number(/*StripOffsets*/ 273) == 8;
    if (!has_pixels_there && (mark.skip("CR\2") || mark.skip("IIII") || mark.skip("MMMM")))
      return true;  // Canon and Phase One.
    if (page->is_preview() && page->number(kSubDirectoriesTag)) return true;
    for (int i = 0; i < kDirectoriesTried && page; ++i, page = page->next()) {
      if (describes_a_sensor(*page)) return true;
      for (int j = 0; j < kDirectoriesTried; ++j) {
        const std::optional<std::uint64_t> offset = page->number(kSubDirectoriesTag, j);
        if (offset && describes_a_sensor(page->at(*offset))) return true;
      }
    }
  } catch (const Error&) {
    // The decoder reports the damage, if it matters.
  }
  return false;
}

}  // namespace mien::media
