#include "media/image/decode.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "base/error.h"
#include "media/image/codecs.h"
#include "media/image/metadata.h"
#include "media/image/orientation.h"
#include "media/image/tiff_directory.h"

namespace mien::media {
namespace {

using namespace std::string_view_literals;

bool holds(std::span<const std::uint8_t> bytes, std::size_t offset,
           std::initializer_list<std::string_view> signatures) {
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return offset <= text.size() && std::ranges::any_of(signatures, [&](std::string_view signature) {
           return text.substr(offset).starts_with(signature);
         });
}

/// The formats that share the ISO base media container differ by the brands in its first box.
bool has_brand(std::span<const std::uint8_t> bytes, std::initializer_list<std::string_view> brands) {
  if (!holds(bytes, 4, {"ftyp"})) return false;
  const std::size_t box_bytes = bytes[3];  // The box is short, so this is all of its big-endian length.
  for (std::size_t offset = 8; offset < box_bytes; offset += 4) {
    if (holds(bytes, offset, brands)) return true;
  }
  return false;
}

bool begins_like_tiff(std::span<const std::uint8_t> bytes) {
  return holds(bytes, 0, {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv});
}

/// The name of an unsupported format that users may expect to work, or an empty string.
std::string_view unsupported_name(std::span<const std::uint8_t> bytes) {
  if (holds(bytes, 4, {"ftyp"})) return "MP4 or QuickTime video";
  if (holds(bytes, 4, {"jP  "})) return "JPEG 2000";
  if (holds(bytes, 0, {"%PDF"})) return "PDF";
  if (holds(bytes, 0, {"\x1A\x45\xDF\xA3"})) return "Matroska or WebM video";
  if (holds(bytes, 0, {"RIFF"}) && holds(bytes, 8, {"AVI "})) return "AVI video";
  if (holds(bytes, 0, {"YUV4MPEG2"})) return "Y4M video";
  return {};
}

StoredPicture decode_stored(std::span<const std::uint8_t> bytes, Alpha alpha, int reduction) {
  switch (format_of(bytes)) {
    case Format::kJpeg: return decode_jpeg(bytes, reduction);
    case Format::kPng: return decode_png(bytes, alpha);
    case Format::kWebp: return decode_webp(bytes, alpha);
    case Format::kHeic: return decode_heif(bytes, "HEIC", alpha);
    case Format::kAvif: return decode_heif(bytes, "AVIF", alpha);
    case Format::kTiff: return decode_tiff(bytes, alpha);
    case Format::kGif: return decode_gif(bytes, alpha);
    case Format::kBmp: return decode_bmp(bytes, alpha);
    case Format::kRaw: return decode_raw(bytes);
    case Format::kJpegXl: return decode_jpeg_xl(bytes, alpha);
    case Format::kPnm: break;
  }
  return decode_pnm(bytes);
}

}  // namespace

bool is_raw_file(std::span<const std::uint8_t> bytes) {
  return (begins_like_tiff(bytes) && is_camera_raw(bytes)) || has_brand(bytes, {"crx "}) ||
         holds(bytes, 0, {"IIRO", "IIRS", "MMOR", "IIU\0"sv, "FUJIFILMCCD-RAW"});
}

Format format_of(std::span<const std::uint8_t> bytes) {
  if (bytes.empty()) fail("the file is empty");
  if (holds(bytes, 0, {"\xFF\xD8"})) return Format::kJpeg;
  if (holds(bytes, 0, {"\x89PNG"})) return Format::kPng;
  if (holds(bytes, 0, {"RIFF"}) && holds(bytes, 8, {"WEBP"})) return Format::kWebp;
  if (holds(bytes, 0, {"P1", "P2", "P3", "P4", "P5", "P6"}) &&
      holds(bytes, 2, {" ", "\t", "\n", "\r", "#"})) {
    return Format::kPnm;
  }
  if (has_brand(bytes, {"avif", "avis"})) return Format::kAvif;
  if (has_brand(bytes, {"heic", "heix", "hevc", "mif1", "msf1"})) return Format::kHeic;
  if (is_raw_file(bytes)) return Format::kRaw;
  if (begins_like_tiff(bytes)) return Format::kTiff;
  if (holds(bytes, 0, {"\xFF\x0A"}) || holds(bytes, 4, {"JXL "})) return Format::kJpegXl;
  if (holds(bytes, 0, {"GIF87a", "GIF89a"})) return Format::kGif;
  if (holds(bytes, 0, {"BM"}) && holds(bytes, 15, {"\0\0\0"sv})) return Format::kBmp;

  constexpr std::string_view kFormats =
      "JPEG, PNG, WebP, HEIC, AVIF, JPEG XL, TIFF, GIF, BMP, PNM or camera raw";
  const std::string_view name = unsupported_name(bytes);
  if (!name.empty()) fail("{} is not supported; a picture must be {}", name, kFormats);
  fail("the file is not a {} picture", kFormats);
}

Image decode(std::span<const std::uint8_t> bytes, const DecodeOptions& options) {
  StoredPicture stored =
      decode_stored(bytes, options.for_display ? Alpha::kOverWhite : Alpha::kDrop, options.reduction);
  if (options.warning != nullptr) *options.warning = stored.warning;
  if (options.for_display) convert_to_srgb(stored.image, Metadata(bytes).colour_space());
  if (options.orientation && !is_turned_by_container(format_of(bytes)))
    stored.orientation = *options.orientation;
  return upright(std::move(stored.image), stored.orientation);
}

}  // namespace mien::media
