// One walk over a JPEG's codes gives the picture at a quarter of its size, and a bookmark for each minimum
// coded unit. A region is later decoded from its units' bookmarks.

#include "media/image/partial_jpeg.h"

#include <deque>

#include "base/wide_vectors.h"
#include "media/image/jpeg_blocks.h"
#include "media/image/jpeg_planes.h"
#include "media/image/jpeg_scan.h"

namespace mien::media {
namespace {

constexpr int kQuarterSide = kBlockSide / PartialImage::kShrink;

struct Bookmark {
  std::int64_t position;
  std::array<std::int16_t, 3> dcs;
};

class PartialJpeg final : public PartialImage {
 public:
  explicit PartialJpeg(JpegScan scan) : scan_(std::move(scan)) {
    for (const JpegComponent& component : scan_.components) inverses_.emplace_back(component);
  }

  /// Returns false if the scan is damaged.
  bool decode_quarter() {
    const Size blocks = scan_.luma_blocks;
    return with_wide_vectors([&] {
      return blocks.height == 2  ? decode_quarter<2, 2>()
             : blocks.width == 2 ? decode_quarter<2, 1>()
                                 : decode_quarter<1, 1>();
    });
  }

  Size size() const override { return shown_size(scan_.picture.stored, scan_.picture.orientation); }
  const Image& quarter() const override { return quarter_; }

  const ImageRegion& read(const Rect& wanted) override {
    // A few pixels are decoded again sooner than they are found among many regions.
    if (wanted.size().width > kBlockSide) {
      for (const ImageRegion& region : regions_) {
        if (region.place.contains(wanted)) return region;
      }
    }
    const auto [stored, orientation] = scan_.picture;
    const Transform from_shown = stored_from_shown(stored, orientation);
    const Rect needed = source_rect(wanted, from_shown, stored, 0);
    const Size unit = scan_.unit_size();
    const Rect units = {needed.left / unit.width, needed.top / unit.height,
                        divide_up(needed.right, unit.width), divide_up(needed.bottom, unit.height)};
    const Rect decoded = {units.left * unit.width, units.top * unit.height,
                          std::min(units.right * unit.width, stored.width),
                          std::min(units.bottom * unit.height, stored.height)};
    Image image = with_wide_vectors([&] { return decode_units(units); }).to_rgb(decoded.size());
    return regions_.emplace_back(ImageRegion{source_rect(decoded, from_shown.inverse(), size(), 0),
                                             upright(std::move(image), orientation)});
  }

 private:
  /// For units of so many luma blocks across and down.
  template <int kAcross, int kDown>
  bool decode_quarter() {
    constexpr Size kUnit = {kAcross * kQuarterSide, kDown * kQuarterSide};
    const Size units = scan_.units();
    const int components = static_cast<int>(scan_.components.size());
    const ShrunkBlock<kQuarterSide, kQuarterSide> luma(scan_.components[0]);
    const std::vector<ShrunkBlock<kUnit.width, kUnit.height>> chroma(scan_.components.begin() + 1,
                                                                     scan_.components.end());
    JpegPlanes planes({units.width * kUnit.width, units.height * kUnit.height}, {1, 1}, components);
    bookmarks_ = std::make_unique_for_overwrite<Bookmark[]>(std::size_t{1} * units.width * units.height);
    Bookmark* bookmark = bookmarks_.get();
    const bool is_whole = scan_.walk([&](JpegBlockReader& reader, auto& dcs, int column, int row) {
      *bookmark++ = {reader.position(), dcs};
      const int x = column * kUnit.width;
      const int y = row * kUnit.height;
      bool is_sound = true;
      for (int block = 0; block < kAcross * kDown; ++block) {
        is_sound &=
            luma.decode(reader, dcs[0],
                        planes.at(0, x + block % kAcross * kQuarterSide, y + block / kAcross * kQuarterSide));
      }
      for (int c = 1; c < components; ++c)
        is_sound &= chroma[c - 1].decode(reader, dcs[c], planes.at(c, x, y));
      return is_sound;
    });
    if (!is_whole) return false;
    const auto [stored, orientation] = scan_.picture;
    quarter_ = upright(planes.to_rgb({divide_up(stored.width, kShrink), divide_up(stored.height, kShrink)}),
                       orientation);
    return true;
  }

  JpegPlanes decode_units(const Rect& units) const {
    const Size unit = scan_.unit_size();
    const int components = static_cast<int>(scan_.components.size());
    JpegPlanes planes({units.size().width * unit.width, units.size().height * unit.height}, scan_.luma_blocks,
                      components);
    for (int row = 0; row < units.size().height; ++row) {
      throw_if_stopped();
      const Bookmark* bookmarks =
          &bookmarks_[std::size_t{1} * (units.top + row) * scan_.units().width + units.left];
      for (int column = 0; column < units.size().width; ++column) {
        auto [position, dcs] = bookmarks[column];
        JpegBlockReader reader = scan_.reader_at(position);
        for (int y = 0; y < unit.height; y += kBlockSide) {
          for (int x = 0; x < unit.width; x += kBlockSide)
            inverses_[0].decode(reader, dcs[0], planes.at(0, column * unit.width + x, row * unit.height + y));
        }
        for (int c = 1; c < components; ++c)
          inverses_[c].decode(reader, dcs[c], planes.at(c, column * kBlockSide, row * kBlockSide));
      }
    }
    return planes;
  }

  JpegScan scan_;
  std::vector<FullBlock> inverses_;
  std::unique_ptr<Bookmark[]> bookmarks_;
  Image quarter_;
  std::deque<ImageRegion> regions_;
};

}  // namespace

std::unique_ptr<PartialImage> open_partial_jpeg(std::span<const std::uint8_t> bytes,
                                                std::int64_t least_pixels,
                                                std::optional<Orientation> orientation) {
  std::optional<JpegScan> scan = read_jpeg_scan(bytes, least_pixels);
  if (!scan) return nullptr;
  scan->picture.orientation = orientation.value_or(scan->picture.orientation);
  // The quarter's squares must start at the corner that is shown at the top left.
  const Point corner = stored_from_shown(scan->picture.stored, scan->picture.orientation)({0, 0});
  for (const float place : {corner.x, corner.y}) {
    if (place > 0 && (static_cast<int>(place) + 1) % PartialImage::kShrink != 0) return nullptr;
  }
  auto jpeg = std::make_unique<PartialJpeg>(std::move(*scan));
  return jpeg->decode_quarter() ? std::move(jpeg) : nullptr;
}

}  // namespace mien::media
