#include "media/decode.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "base/error.h"
#include "media/codecs.h"
#include "media/orientation.h"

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

/// Tells apart the formats that share the ISO base media container, by the brands in its first box.
std::string_view iso_media_name(std::span<const std::uint8_t> bytes) {
  const auto has_brand = [&](std::initializer_list<std::string_view> brands) {
    const std::size_t box_bytes = bytes[3];  // The box is short, so this is all of its big-endian length.
    for (std::size_t offset = 8; offset < box_bytes; offset += 4) {
      if (holds(bytes, offset, brands)) return true;
    }
    return false;
  };
  if (has_brand({"avif", "avis"})) return "AVIF";
  if (has_brand({"heic", "heix", "hevc", "mif1", "msf1"})) return "HEIC";
  if (has_brand({"crx "})) return "camera raw";
  return "MP4 or QuickTime video";
}

/// The name of a format that people may take for a supported one, or nothing.
std::string_view unsupported_name(std::span<const std::uint8_t> bytes) {
  if (holds(bytes, 4, {"ftyp"})) return iso_media_name(bytes);
  if (holds(bytes, 0, {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv})) return "TIFF";
  if (holds(bytes, 0, {"GIF87a", "GIF89a"})) return "GIF";
  if (holds(bytes, 0, {"BM"}) && holds(bytes, 15, {"\0\0\0"sv})) return "BMP";
  if (holds(bytes, 0, {"\xFF\x0A"}) || holds(bytes, 4, {"JXL "})) return "JPEG XL";
  if (holds(bytes, 4, {"jP  "})) return "JPEG 2000";
  if (holds(bytes, 0, {"%PDF"})) return "PDF";
  if (holds(bytes, 0, {"\x1A\x45\xDF\xA3"})) return "Matroska or WebM video";
  if (holds(bytes, 0, {"RIFF"}) && holds(bytes, 8, {"AVI "})) return "AVI video";
  if (holds(bytes, 0, {"YUV4MPEG2"})) return "Y4M video";
  return {};
}

[[noreturn]] void fail_unsupported(std::string_view name) {
  fail("{} is not supported; the picture formats are JPEG, PNG, WebP and PNM", name);
}

StoredPicture decode_stored(std::span<const std::uint8_t> bytes) {
  switch (format_of(bytes)) {
    case Format::kJpeg: return decode_jpeg(bytes);
    case Format::kPng: return decode_png(bytes);
    case Format::kWebp: return decode_webp(bytes);
    case Format::kPnm: return decode_pnm(bytes);
    default: fail_unsupported(unsupported_name(bytes));
  }
}

}  // namespace

Format format_of(std::span<const std::uint8_t> bytes) {
  if (bytes.empty()) fail("the file is empty");
  if (holds(bytes, 0, {"\xFF\xD8"})) return Format::kJpeg;
  if (holds(bytes, 0, {"\x89PNG"})) return Format::kPng;
  if (holds(bytes, 0, {"RIFF"}) && holds(bytes, 8, {"WEBP"})) return Format::kWebp;
  if (holds(bytes, 0, {"P1", "P2", "P3", "P4", "P5", "P6"}) &&
      holds(bytes, 2, {" ", "\t", "\n", "\r", "#"})) {
    return Format::kPnm;
  }
  const std::string_view name = unsupported_name(bytes);
  if (name == "HEIC") return Format::kHeic;
  if (name == "AVIF") return Format::kAvif;
  if (name == "TIFF") return Format::kTiff;
  if (name == "GIF") return Format::kGif;
  if (name == "BMP") return Format::kBmp;
  if (!name.empty()) fail_unsupported(name);
  fail("the file is not a JPEG, PNG, WebP or PNM picture");
}

Image decode(std::span<const std::uint8_t> bytes) {
  StoredPicture stored = decode_stored(bytes);
  return upright(std::move(stored.image), stored.orientation);
}

}  // namespace mien::media
