#include <algorithm>
#include <array>

#include "base/byte_reader.h"
#include "base/error.h"
#include "media/image/codecs.h"

namespace mien::media {
namespace {

class BmpDecoder {
 public:
  BmpDecoder(std::span<const std::uint8_t> bytes, Alpha alpha)
      : file_(bytes, "BMP", ByteReader::Order::kLittleEndian), alpha_(alpha) {}

  Image decode() {
    const ByteReader pixels = read_header();
    check_image_size(width_, height_);
    return method_ == kRuns8 || method_ == kRuns4 ? read_runs(pixels) : read_rows(pixels);
  }

 private:
  enum Method : std::uint32_t { kPlain = 0, kRuns8 = 1, kRuns4 = 2, kMasks = 3, kMasksWithAlpha = 6 };

  /// Returns where the pixels begin.
  ByteReader read_header() {
    constexpr std::uint64_t kFileHeader = 14;
    constexpr std::uint64_t kCoreHeader = 12;  // OS/2 1.x's header, with narrower fields.
    constexpr std::uint64_t kInfoHeader = 40;
    const std::uint64_t pixels_offset = file_.at(10).number(4);
    ByteReader header = file_.at(kFileHeader);
    const std::uint64_t size = header.number(4);
    if (size < kCoreHeader) fail("the BMP data is damaged (a header of {} bytes)", size);
    const bool core = size == kCoreHeader;
    width_ = static_cast<std::int32_t>(header.number(core ? 2 : 4));
    height_ = static_cast<std::int32_t>(header.number(core ? 2 : 4));
    top_down_ = height_ < 0;
    height_ = std::abs(height_);
    header.take(2);  // Planes.
    bits_ = static_cast<int>(header.number(2));
    method_ = size >= 20 ? static_cast<Method>(header.number(4)) : kPlain;
    check_kind();

    ByteReader rest = file_.at(kFileHeader + size);
    if (bits_ == 16) masks_ = {0x7C00, 0x03E0, 0x001F};
    if (method_ == kMasks || method_ == kMasksWithAlpha) {
      ByteReader masks = file_.at(kFileHeader + kInfoHeader);
      for (std::uint32_t& mask : masks_) mask = masks.number(4);
      const bool has_alpha = method_ == kMasksWithAlpha || size >= kInfoHeader + 16;
      if (has_alpha && alpha_ == Alpha::kOverWhite) alpha_mask_ = masks.number(4);
      if (size == kInfoHeader) rest.take(method_ == kMasks ? 12 : 16);
    }
    if (bits_ <= 8) {
      const std::uint64_t listed = size >= 36 ? file_.at(kFileHeader + 32).number(4) : 0;
      const std::uint64_t count =
          listed == 0 ? 1U << bits_ : std::min<std::uint64_t>(listed, palette_.size());
      for (Colour& colour : std::span(palette_).first(count))
        std::ranges::reverse_copy(rest.take(core ? 3 : 4).first(kRgb), colour.begin());
    }
    // Some programs leave the palette out of the offset, or give none.
    return pixels_offset <= kFileHeader + size ? rest : file_.at(pixels_offset);
  }

  void check_kind() const {
    const bool masked = (method_ == kMasks || method_ == kMasksWithAlpha) && (bits_ == 16 || bits_ == 32);
    const bool plain = method_ == kPlain && std::ranges::count(std::array{1, 2, 4, 8, 16, 24, 32}, bits_) > 0;
    if (!masked && !plain && !(method_ == kRuns8 && bits_ == 8) && !(method_ == kRuns4 && bits_ == 4))
      fail("BMP with {} bits a pixel and compression {} is not supported", bits_, std::uint32_t{method_});
  }

  std::uint8_t* row(Image& image, std::int64_t stored) const {
    return image.row(static_cast<int>(top_down_ ? stored : height_ - 1 - stored));
  }

  const Colour& indexed(std::span<const std::uint8_t> indices, std::size_t x) const {
    const std::size_t bit = x * bits_;
    return palette_[indices[bit / 8] >> (8 - bits_ - bit % 8) & ((1U << bits_) - 1)];
  }

  Colour unpacked(std::span<const std::uint8_t> bytes) const {
    if (method_ == kPlain && bits_ != 16) return {bytes[2], bytes[1], bytes[0]};
    const std::uint64_t pixel =
        ByteReader(bytes, "BMP", ByteReader::Order::kLittleEndian).number(bytes.size());
    Colour colour{};
    for (int c = 0; c < kRgb; ++c) colour[c] = masks_[c] == 0 ? 0 : (pixel & masks_[c]) * 255 / masks_[c];
    if (alpha_mask_ == 0) return colour;
    for (std::uint8_t& level : colour)
      level = over_white(level, static_cast<int>((pixel & alpha_mask_) * 255 / alpha_mask_));
    return colour;
  }

  Image read_rows(ByteReader pixels) const {
    const std::size_t used = (width_ * bits_ + 7) / 8;
    const std::size_t stride = (used + 3) / 4 * 4;
    const std::span<const std::uint8_t> rows = pixels.take((height_ - 1) * stride + used);
    const std::size_t each = bits_ / 8;
    Image image(width_, height_);
    for (std::int64_t y = 0; y < height_; ++y) {
      const std::span<const std::uint8_t> from = rows.subspan(y * stride, used);
      std::uint8_t* to = row(image, y);
      for (std::int64_t x = 0; x < width_; ++x)
        to =
            std::ranges::copy(bits_ <= 8 ? indexed(from, x) : unpacked(from.subspan(x * each, each)), to).out;
    }
    return image;
  }

  /// Decodes RLE. Pixels that the runs skip get the palette's first colour.
  Image read_runs(ByteReader codes) const {
    enum Escape { kEndOfRow, kEndOfPicture, kJump };
    Image image(width_, height_);
    for (std::size_t i = 0; i < image.bytes().size(); ++i) image.bytes()[i] = palette_[0][i % kRgb];
    std::int64_t x = 0;
    for (std::int64_t y = 0; y < height_ && (y < height_ - 1 || x < width_);) {
      const auto put = [&](const Colour& colour) {
        if (x < width_) std::ranges::copy(colour, row(image, y) + x++ * kRgb);
      };
      const std::uint64_t count = codes.number(1);
      const std::span<const std::uint8_t> value = codes.take(1);
      if (count > 0) {
        for (std::size_t i = 0; i < count; ++i) put(indexed(value, bits_ == 4 ? i % 2 : 0));
      } else if (value[0] == kEndOfRow) {
        x = 0;
        ++y;
      } else if (value[0] == kEndOfPicture) {
        break;
      } else if (value[0] == kJump) {
        x += codes.take(1)[0];
        y += codes.take(1)[0];
      } else {
        const std::span<const std::uint8_t> literal =
            codes.take((std::size_t{value[0]} * bits_ + 15) / 16 * 2);
        for (std::size_t i = 0; i < value[0]; ++i) put(indexed(literal, i));
      }
    }
    return image;
  }

  ByteReader file_;
  Alpha alpha_;
  std::int64_t width_ = 0;
  std::int64_t height_ = 0;
  bool top_down_ = false;
  int bits_ = 0;
  Method method_ = kPlain;
  std::array<std::uint32_t, kRgb> masks_{};
  std::uint32_t alpha_mask_ = 0;
  std::array<Colour, 256> palette_{};
};

}  // namespace

StoredPicture decode_bmp(std::span<const std::uint8_t> bytes, Alpha alpha) {
  return {BmpDecoder(bytes, alpha).decode()};
}

}  // namespace mien::media
