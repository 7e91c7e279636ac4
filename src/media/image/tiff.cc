#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <optional>
#include <vector>

#include "base/error.h"
#include "base/library.h"
#include "base/stop.h"
#include "media/image/codecs.h"
#include "media/image/tiff_directory.h"
#include "media/image/tiff_samples.h"

namespace mien::media {
namespace {

/// The limit for a decompressed strip or tile. It holds the largest picture in one strip, as 16-bit RGBA.
constexpr tmsize_t kMaxTiffBlockBytes = 8 * kMaxPixels;

const Library& libtiff() {
  static const Library library("libtiff.so.6", "For TIFF, run: apt-get install libtiff6");
  return library;
}

/// The file as libtiff reads it, and its first error. Nothing is printed.
struct TiffInput {
  std::span<const std::uint8_t> bytes;
  std::uint64_t position = 0;
  bool ended = false;
  bool lost_pixels = false;
  std::array<char, 200> first_error{};

  static TiffInput& of(void* handle) { return *static_cast<TiffInput*>(handle); }

  static tmsize_t read(thandle_t handle, void* to, tmsize_t wanted) {
    TiffInput& self = of(handle);
    const auto rest = self.bytes.subspan(std::min<std::uint64_t>(self.position, self.bytes.size()));
    const tmsize_t count = std::min<tmsize_t>(wanted, std::ssize(rest));
    std::copy_n(rest.begin(), count, static_cast<std::uint8_t*>(to));
    self.ended |= count < wanted;
    self.position += count;
    return count;
  }

  static toff_t seek(thandle_t handle, toff_t offset, int from) {
    TiffInput& self = of(handle);
    return self.position = offset + (from == SEEK_CUR   ? self.position
                                     : from == SEEK_END ? self.bytes.size()
                                                        : 0);
  }

  static int on_error(TIFF* /*file*/, void* handle, const char* /*module*/, const char* format,
                      va_list values) {
    auto& first_error = of(handle).first_error;
    if (first_error[0] == 0) std::vsnprintf(first_error.data(), first_error.size(), format, values);
    return 1;
  }

  /// The JPEG and fax decoders only warn when their data runs out.
  static int on_warning(TIFF* /*file*/, void* handle, const char* /*module*/, const char* format,
                        va_list values) {
    decltype(first_error) text{};
    std::vsnprintf(text.data(), text.size(), format, values);
    const std::string_view warning = text.data();
    if (warning.find("remature end") != std::string_view::npos || warning.starts_with("Premature EOF")) {
      of(handle).lost_pixels = true;
      of(handle).first_error = text;
    }
    return 1;
  }
};

class TiffDecoder {
 public:
  explicit TiffDecoder(std::span<const std::uint8_t> bytes) : input_{bytes} {}

  Image decode(Alpha alpha) {
    open();
    const std::uint16_t compression = field<std::uint16_t>(TIFFTAG_COMPRESSION);
    if (MIEN_FUNCTION(tiff_, TIFFIsCODECConfigured)(compression) == 0)
      fail("TIFF with compression {} is not supported", compression);
    Image image(field<std::uint32_t>(TIFFTAG_IMAGEWIDTH), field<std::uint32_t>(TIFFTAG_IMAGELENGTH));
    std::optional<TiffSamples> samples = plain_samples();
    if (samples && alpha == Alpha::kOverWhite) samples->extra = extra_sample(*samples);
    measure_blocks(image);
    input_.first_error[0] = 0;  // Discards errors about tags that libtiff did not need.
    samples ? read_blocks(*samples, image) : read_converted(image);
    return image;
  }

 private:
  void check(bool done) const {
    if (done && !input_.lost_pixels) return;
    if (input_.ended) fail("the TIFF data is cut off");
    const std::string_view cause =
        input_.first_error[0] != 0 ? input_.first_error.data() : "an unknown fault";
    fail("the TIFF data is cut off or damaged ({})", cause.substr(0, cause.find('\n')));
  }

  void open() {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
        MIEN_FUNCTION(tiff_, TIFFOpenOptionsAlloc)(), MIEN_FUNCTION(tiff_, TIFFOpenOptionsFree));
    if (!options) throw std::bad_alloc();
    MIEN_FUNCTION(tiff_, TIFFOpenOptionsSetMaxSingleMemAlloc)(options.get(), kMaxTiffBlockBytes);
    MIEN_FUNCTION(tiff_, TIFFOpenOptionsSetErrorHandlerExtR)(options.get(), TiffInput::on_error, &input_);
    MIEN_FUNCTION(tiff_, TIFFOpenOptionsSetWarningHandlerExtR)(options.get(), TiffInput::on_warning, &input_);
    file_.reset(MIEN_FUNCTION(tiff_, TIFFClientOpenExt)(
        "TIFF", "rm", &input_, TiffInput::read, [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; },
        TiffInput::seek, [](thandle_t) { return 0; },
        [](thandle_t handle) -> toff_t { return TiffInput::of(handle).bytes.size(); }, nullptr, nullptr,
        options.get()));
    check(file_ != nullptr);
  }

  template <typename Value>
  Value field(ttag_t tag, Value missing = 0) const {
    MIEN_FUNCTION(tiff_, TIFFGetFieldDefaulted)(file_.get(), tag, &missing);
    return missing;
  }

  bool is_planar() const { return field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE; }

  /// Empty for the rarer colour models, which libtiff converts.
  std::optional<TiffSamples> plain_samples() const {
    using Model = TiffSamples::Model;
    const int count = field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
    const int format = field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
    TiffSamples samples{.bits = field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE),
                        .is_float = format == SAMPLEFORMAT_IEEEFP,
                        .step = static_cast<std::size_t>(is_planar() ? 1 : count)};
    switch (
        field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, count < kRgb ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB)) {
      case PHOTOMETRIC_MINISBLACK: samples.model = Model::kGrey; break;
      case PHOTOMETRIC_MINISWHITE: samples.model = Model::kInvertedGrey; break;
      case PHOTOMETRIC_PALETTE: samples.model = Model::kPalette; break;
      case PHOTOMETRIC_SEPARATED: samples.model = Model::kCmyk; break;
      case PHOTOMETRIC_YCBCR:
        if (field<std::uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_JPEG || is_planar()) return std::nullopt;
        MIEN_FUNCTION(tiff_, TIFFSetField)(file_.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
        [[fallthrough]];
      case PHOTOMETRIC_RGB: samples.model = Model::kRgb; break;
      default: return std::nullopt;
    }
    const bool is_unsigned = format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID;
    const bool is_narrow = is_unsigned && samples.bits >= 1 && samples.bits <= 16;
    const bool is_wide =
        (is_unsigned || samples.is_float) && samples.bits == 32 && samples.model != Model::kPalette;
    if ((!is_narrow && !is_wide) || count < samples.channels())
      fail("TIFF with {} samples of {} bits in format {} is not supported", count, samples.bits, format);
    if (samples.model == Model::kPalette) samples.palette = palette(std::size_t{1} << samples.bits);
    return samples;
  }

  TiffSamples::Extra extra_sample(const TiffSamples& samples) const {
    using Extra = TiffSamples::Extra;
    std::uint16_t count = 0;
    std::uint16_t* kinds = nullptr;
    MIEN_FUNCTION(tiff_, TIFFGetField)(file_.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
    if (count == 0 || field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) <= samples.colour_channels())
      return Extra::kIgnored;
    return kinds[0] == EXTRASAMPLE_UNASSALPHA   ? Extra::kAlpha
           : kinds[0] == EXTRASAMPLE_ASSOCALPHA ? Extra::kPremultipliedAlpha
                                                : Extra::kIgnored;
  }

  std::vector<Colour> palette(std::size_t size) const {
    std::array<std::uint16_t*, kRgb> maps{};
    check(MIEN_FUNCTION(tiff_, TIFFGetField)(file_.get(), TIFFTAG_COLORMAP, &maps[0], &maps[1], &maps[2]) !=
          0);
    // Old programs wrote 8 bits where 16 are meant.
    const bool wide =
        std::ranges::any_of(maps, [&](auto* map) { return *std::max_element(map, map + size) > 255; });
    std::vector<Colour> colours(size);
    for (std::size_t i = 0; i < size; ++i) {
      for (int c = 0; c < kRgb; ++c) colours[i][c] = maps[c][i] >> (wide ? 8 : 0);
    }
    return colours;
  }

  /// A strip is treated as a tile of the picture's width.
  void measure_blocks(const Image& image) {
    tiled_ = MIEN_FUNCTION(tiff_, TIFFIsTiled)(file_.get()) != 0;
    const std::int64_t width = tiled_ ? field<std::uint32_t>(TIFFTAG_TILEWIDTH) : image.width();
    const std::int64_t height =
        tiled_ ? field<std::uint32_t>(TIFFTAG_TILELENGTH)
               : std::min<std::int64_t>(field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), image.height());
    with_context("a tile or strip", [&] { check_image_size(width, height); });
    block_ = {static_cast<int>(width), static_cast<int>(height)};
    block_bytes_ =
        (tiled_ ? MIEN_FUNCTION(tiff_, TIFFTileSize) : MIEN_FUNCTION(tiff_, TIFFStripSize))(file_.get());
    check(block_bytes_ > 0);
    if (block_bytes_ > kMaxTiffBlockBytes)
      fail("a tile or strip is larger than the limit of {} GiB", kMaxTiffBlockBytes >> 30);
  }

  void read_blocks(const TiffSamples& samples, Image& image) const {
    const auto read =
        tiled_ ? MIEN_FUNCTION(tiff_, TIFFReadEncodedTile) : MIEN_FUNCTION(tiff_, TIFFReadEncodedStrip);
    const auto tile_at = MIEN_FUNCTION(tiff_, TIFFComputeTile);
    const auto strip_at = MIEN_FUNCTION(tiff_, TIFFComputeStrip);
    const auto stride = static_cast<tmsize_t>((block_.width * samples.step * samples.bits + 7) / 8);
    check(stride * block_.height <= block_bytes_);
    std::vector<const std::uint8_t*> rows(is_planar() ? samples.channels() : 1);
    // Memory pages that are never written cost nothing, so a header with false sizes is rejected cheaply.
    const std::unique_ptr<void, decltype(&std::free)> buffer(std::calloc(rows.size(), block_bytes_),
                                                             std::free);
    if (!buffer) throw std::bad_alloc();

    for (int top = 0; top < image.height(); top += block_.height) {
      for (int left = 0; left < image.width(); left += block_.width) {
        throw_if_stopped();
        const int height = std::min(block_.height, image.height() - top);
        const std::size_t width = std::min(block_.width, image.width() - left);
        for (std::size_t plane = 0; plane < rows.size(); ++plane) {
          std::uint8_t* block = static_cast<std::uint8_t*>(buffer.get()) + plane * block_bytes_;
          const auto index =
              tiled_ ? tile_at(file_.get(), left, top, 0, plane) : strip_at(file_.get(), top, plane);
          check(read(file_.get(), index, block, block_bytes_) >= height * stride);
          rows[plane] = block;
        }
        for (int y = top; y < top + height; ++y) {
          samples.convert(rows, {image.row(y) + static_cast<std::size_t>(left) * kRgb, width * kRgb});
          for (const std::uint8_t*& row : rows) row += stride;
        }
      }
    }
  }

  void read_converted(Image& image) const {
    TIFFRGBAImage reader{};
    std::array<char, 1024> cause{};
    if (MIEN_FUNCTION(tiff_, TIFFRGBAImageBegin)(&reader, file_.get(), /*stop on errors*/ 1, cause.data()) ==
        0)
      fail("this kind of TIFF is not supported ({})", cause.data());
    const std::unique_ptr<TIFFRGBAImage, decltype(&TIFFRGBAImageEnd)> owner(
        &reader, MIEN_FUNCTION(tiff_, TIFFRGBAImageEnd));
    reader.req_orientation = reader.orientation;  // libtiff can flip, but not rotate.
    std::vector<std::uint32_t> band;
    for (; reader.row_offset < image.height(); reader.row_offset += block_.height) {
      const int height = std::min(block_.height, image.height() - reader.row_offset);
      band.resize(static_cast<std::size_t>(image.width()) * height);
      check(MIEN_FUNCTION(tiff_, TIFFRGBAImageGet)(&reader, band.data(), image.width(), height) != 0);
      std::uint8_t* to = image.row(reader.row_offset);
      for (const std::uint32_t pixel : band) {
        for (int c = 0; c < kRgb; ++c) *to++ = pixel >> (8 * c);
      }
    }
  }

  const Library& tiff_ = libtiff();
  TiffInput input_;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> file_{nullptr, MIEN_FUNCTION(tiff_, TIFFClose)};
  bool tiled_ = false;
  Size block_;
  tmsize_t block_bytes_ = 0;
};

}  // namespace

StoredPicture decode_tiff(std::span<const std::uint8_t> bytes, Alpha alpha) {
  const TiffDirectory page(bytes);
  if (page.is_preview() && page.next()) fail("the TIFF's first page is only a preview of another");
  const Orientation orientation = page.orientation();
  return {TiffDecoder(bytes).decode(alpha), orientation};
}

}  // namespace mien::media
