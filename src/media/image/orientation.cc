#include "media/image/orientation.h"

#include <libexif/exif-data.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <vector>

#include "base/text.h"

namespace mien::media {
namespace {

constexpr std::string_view kExifPrefix{"Exif\0\0", 6};
constexpr std::size_t kMaxExifBytes = 0xFFFE;  // libexif looks no further.

/// The entry's first value if it is an integer, and otherwise 0.
std::uint32_t integer_value(const ExifEntry* entry, ExifByteOrder order) {
  if (entry == nullptr || entry->data == nullptr) return 0;
  if (entry->format == EXIF_FORMAT_SHORT && entry->size >= 2) return exif_get_short(entry->data, order);
  if (entry->format == EXIF_FORMAT_LONG && entry->size >= 4) return exif_get_long(entry->data, order);
  return 0;
}

/// The byte offsets of the displayed pixels in the stored picture.
struct Walk {
  std::ptrdiff_t origin = 0;  ///< The top left pixel.
  std::ptrdiff_t right = 0;   ///< The step to the pixel on the right.
  std::ptrdiff_t down = 0;    ///< The step to the pixel below.
};

Walk walk_for(const Image& stored, Orientation orientation) {
  const Transform from = stored_from_shown({stored.width(), stored.height()}, orientation);
  const auto bytes = [&](float x, float y) {
    return (static_cast<std::ptrdiff_t>(y) * stored.width() + static_cast<std::ptrdiff_t>(x)) * kRgb;
  };
  return {bytes(from.x0, from.y0), bytes(from.xx, from.yx), bytes(from.xy, from.yy)};
}

}  // namespace

bool has_exif_prefix(std::span<const std::uint8_t> block) { return as_text(block).starts_with(kExifPrefix); }

Orientation exif_orientation(std::span<const std::uint8_t> exif) {
  if (has_exif_prefix(exif)) exif = exif.subspan(kExifPrefix.size());
  exif = exif.first(std::min(exif.size(), kMaxExifBytes));
  std::vector<std::uint8_t> block(kExifPrefix.size() + exif.size());
  std::ranges::copy(exif, std::ranges::copy(kExifPrefix, block.begin()).out);

  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(exif_data_new(), exif_data_unref);
  if (!data) throw std::bad_alloc();
  exif_data_unset_option(data.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
  exif_data_load_data(data.get(), block.data(), static_cast<unsigned>(block.size()));
  // The second directory describes the thumbnail, whose orientation may differ.
  return orientation_of_tag(integer_value(exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION),
                                          exif_data_get_byte_order(data.get())));
}

Orientation orientation_of_tag(std::uint64_t value) {
  const bool known = value >= 1 && value <= static_cast<std::uint32_t>(Orientation::kTurnAnticlockwise);
  return known ? static_cast<Orientation>(value) : Orientation::kUpright;
}

Transform stored_from_shown(Size stored, Orientation orientation) {
  const auto right = static_cast<float>(stored.width - 1);
  const auto bottom = static_cast<float>(stored.height - 1);
  switch (orientation) {
    case Orientation::kUpright: break;
    case Orientation::kMirror: return {-1, 0, right, 0, 1, 0};
    case Orientation::kHalfTurn: return {-1, 0, right, 0, -1, bottom};
    case Orientation::kFlip: return {1, 0, 0, 0, -1, bottom};
    case Orientation::kTranspose: return {0, 1, 0, 1, 0, 0};
    case Orientation::kTurnClockwise: return {0, 1, 0, -1, 0, bottom};
    case Orientation::kTransverse: return {0, -1, right, -1, 0, bottom};
    case Orientation::kTurnAnticlockwise: return {0, -1, right, 1, 0, 0};
  }
  return {};
}

Image upright(Image stored, Orientation orientation) {
  if (orientation == Orientation::kUpright) return stored;
  const bool sideways = orientation >= Orientation::kTranspose;
  Image shown = sideways ? Image(stored.height(), stored.width()) : Image(stored.width(), stored.height());
  const Walk walk = walk_for(stored, orientation);
  const std::uint8_t* origin = stored.row(0) + walk.origin;

  // A sideways row reads one pixel from each of many stored rows. Working in tiles keeps those rows' cache
  // lines until all their pixels are used.
  constexpr int kTile = 64;
  const int tile_width = sideways ? kTile : shown.width();
  for (int top = 0; top < shown.height(); top += kTile) {
    const int bottom = std::min(top + kTile, shown.height());
    for (std::ptrdiff_t left = 0; left < shown.width(); left += tile_width) {
      const auto right = std::min<std::ptrdiff_t>(left + tile_width, shown.width());
      for (int y = top; y < bottom; ++y) {
        const std::uint8_t* from = origin + y * walk.down;
        std::uint8_t* to = shown.row(y);
        for (std::ptrdiff_t x = left; x < right; ++x) std::memcpy(to + x * kRgb, from + x * walk.right, kRgb);
      }
    }
  }
  return shown;
}

}  // namespace mien::media
