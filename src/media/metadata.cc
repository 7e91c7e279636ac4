#include "media/metadata.h"

#include <webp/demux.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <memory>

#include "base/text.h"
#include "media/cursor.h"
#include "media/decode.h"
#include "media/heif_items.h"
#include "media/tiff_directory.h"
#include "media/xmp.h"

namespace mien::media {
namespace {

using namespace std::string_view_literals;

/// Empty if the stream is damaged, or gives more than XMP may have.
std::string inflated_xmp(std::span<const std::uint8_t> packed) {
  constexpr int kZlibOrGzip = MAX_WBITS + 32;
  z_stream stream{.next_in = const_cast<Bytef*>(packed.data()), .avail_in = static_cast<uInt>(packed.size())};
  if (inflateInit2(&stream, kZlibOrGzip) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> owner(&stream, inflateEnd);
  std::string text;
  int status = Z_OK;
  while (status == Z_OK && text.size() < kMaxXmpBytes) {
    text.resize(std::min(2 * text.size() + 4096, kMaxXmpBytes));
    stream.next_out = reinterpret_cast<Bytef*>(text.data()) + stream.total_out;
    stream.avail_out = text.size() - stream.total_out;
    status = inflate(&stream, Z_NO_FLUSH);
  }
  text.resize(status == Z_STREAM_END ? stream.total_out : 0);
  return text;
}

/// ImageMagick's way in PNG: an empty line, a name, a length, and then lines of hexadecimal digits.
std::string from_raw_profile(std::string_view text) {
  for (int line = 0; line < 3; ++line) text.remove_prefix(text.find('\n') + 1);
  std::string bytes;
  while (text.size() >= 2) {
    std::uint8_t value = 0;
    const bool is_byte = std::from_chars(text.data(), text.data() + 2, value, 16).ptr == text.data() + 2;
    if (is_byte) bytes += static_cast<char>(value);
    text.remove_prefix(is_byte ? 2 : 1);
  }
  return bytes;
}

/// The text of a tEXt, zTXt or iTXt chunk, from after its keyword.
std::string png_text(std::string_view type, Cursor chunk) {
  const bool packed = type == "zTXt" || (type == "iTXt" && chunk.number(1) != 0);
  if (type != "tEXt") chunk.take(1);  // The method of packing.
  if (type == "iTXt") {
    chunk.terminated_text();  // The language,
    chunk.terminated_text();  // and the keyword in it.
  }
  return packed ? inflated_xmp(chunk.rest()) : std::string(as_text(chunk.rest()).substr(0, kMaxXmpBytes));
}

/// Joins the segments that bear the digest which the main packet names.
std::string extended_xmp(std::string_view main, std::span<const Cursor> segments) {
  constexpr std::size_t kDigestLength = 32;
  const std::size_t mention = main.find("HasExtendedXMP");
  if (mention == std::string_view::npos) return {};
  main = main.substr(mention, 8 * kDigestLength);
  std::map<std::uint64_t, std::string_view> parts;  // By offset.
  for (Cursor segment : segments) {
    if (main.find(segment.text(kDigestLength)) == std::string_view::npos) continue;
    segment.take(4);  // The length of the whole.
    const std::uint64_t offset = segment.number(4);
    parts[offset] = as_text(segment.rest());
  }
  std::string whole;
  for (const auto& [offset, part] : parts) {
    if (offset != whole.size() || offset > kMaxXmpBytes) return {};
    whole += part;
  }
  return whole;
}

}  // namespace

Metadata::Metadata(std::span<const std::uint8_t> picture) {
  try {
    switch (format_of(picture)) {
      case Format::kJpeg: read_jpeg(picture); break;
      case Format::kPng: read_png(picture); break;
      case Format::kWebp: read_webp(picture); break;
      case Format::kGif: read_gif(picture); break;
      case Format::kTiff: read_tiff(picture); break;
      case Format::kHeic:
      case Format::kAvif: read_heif(picture); break;
      case Format::kBmp:
      case Format::kPnm: break;
    }
  } catch (const Error&) {
    // What came before the damage stands.
  }
}

void Metadata::keep_xmp(std::string_view packet) {
  if (!packet.empty() && packet.size() <= kMaxXmpBytes) xmp_.emplace_back(packet);
}

void Metadata::read_jpeg(std::span<const std::uint8_t> bytes) {
  constexpr std::uint64_t kApp1 = 0xE1;
  constexpr std::uint64_t kStartOfScan = 0xDA;
  std::vector<Cursor> extensions;
  for (Cursor file(bytes, "JPEG");;) {
    if (file.number(1) != 0xFF) continue;  // Stray bytes, which the decoder forgives too.
    std::uint64_t marker = 0xFF;
    while (marker == 0xFF) marker = file.number(1);
    if (marker == kStartOfScan) break;
    if (marker <= 1 || (marker >= 0xD0 && marker <= 0xD9)) continue;  // These have no length.
    Cursor segment = file.part(std::max<std::uint64_t>(file.number(2), 2) - 2);
    if (marker != kApp1) continue;
    if (exif_.empty() && has_exif_prefix(segment.rest())) {
      exif_ = segment.rest();
    } else if (xmp_.empty() && segment.skip("http://ns.adobe.com/xap/1.0/\0"sv)) {
      keep_xmp(as_text(segment.rest()));
    } else if (segment.skip("http://ns.adobe.com/xmp/extension/\0"sv)) {
      extensions.push_back(segment);
    }
  }
  if (!xmp_.empty() && !extensions.empty()) keep_xmp(extended_xmp(xmp_[0], extensions));
}

void Metadata::read_png(std::span<const std::uint8_t> bytes) {
  bool has_xmp = false;
  for (Cursor file = Cursor(bytes, "PNG").at(8); !file.at_end(); file.take(4)) {
    const std::uint64_t length = file.number(4);
    const std::string_view type = file.text(4);
    Cursor chunk = file.part(length);
    if (type == "IEND") break;
    if (type == "eXIf" && exif_.empty()) exif_ = chunk.rest();
    if (has_xmp || (type != "iTXt" && type != "zTXt" && type != "tEXt")) continue;
    const bool is_raw = chunk.skip("Raw profile type xmp\0"sv);
    has_xmp = is_raw || chunk.skip("XML:com.adobe.xmp\0"sv);
    if (has_xmp) keep_xmp(is_raw ? from_raw_profile(png_text(type, chunk)) : png_text(type, chunk));
  }
}

void Metadata::read_webp(std::span<const std::uint8_t> bytes) {
  const WebPData data{bytes.data(), bytes.size()};
  const std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> demuxer(WebPDemux(&data), WebPDemuxDelete);
  const auto chunk = [&](const char* type) {
    WebPChunkIterator found{};
    if (!demuxer || WebPDemuxGetChunk(demuxer.get(), type, 1, &found) == 0) return bytes.first(0);
    const std::span<const std::uint8_t> content(found.chunk.bytes, found.chunk.size);
    WebPDemuxReleaseChunkIterator(&found);
    return content;
  };
  exif_ = chunk("EXIF");
  keep_xmp(as_text(chunk("XMP ")));
}

void Metadata::read_gif(std::span<const std::uint8_t> bytes) {
  Cursor file = Cursor(bytes, "GIF").at(10);
  const auto palette_bytes = [](std::uint64_t flags) { return (flags & 0x80) != 0 ? 6U << (flags & 7) : 0; };
  file.take(2 + palette_bytes(file.number(1)));
  while (!file.skip(";")) {
    if (file.skip("!\xFF\x0BXMP DataXMP")) {
      // The packet is stored whole, before a ramp of bytes from 1 that leads decoders to its end.
      const std::string_view rest = as_text(file.rest());
      return keep_xmp(rest.substr(0, rest.find("\x01\xFF\xFE")));
    }
    if (file.skip(",")) {
      file.take(8);
      file.take(palette_bytes(file.number(1)) + 1);
    } else {
      file.take(2);
    }
    while (const std::uint64_t length = file.number(1)) file.take(length);
  }
}

void Metadata::read_tiff(std::span<const std::uint8_t> bytes) {
  constexpr int kXmpTag = 700;
  const TiffDirectory page(bytes);
  orientation_ = page.orientation();
  keep_xmp(as_text(page.bytes(kXmpTag)));
}

void Metadata::read_heif(std::span<const std::uint8_t> bytes) {
  const HeifItems file = read_heif_items(bytes, "HEIF");
  if (file.items.contains(file.primary)) orientation_ = file.items.at(file.primary).orientation;
  for (const auto& [id, item] : file.items) {
    if (!item.is_xmp || (!item.subjects.empty() && std::ranges::count(item.subjects, file.primary) == 0))
      continue;
    std::string packet;
    for (const std::span<const std::uint8_t> extent : item.extents) {
      if (packet.size() + extent.size() > kMaxXmpBytes) return;
      packet += as_text(extent);
    }
    return keep_xmp(item.is_deflated ? inflated_xmp(bytes_of(packet)) : packet);
  }
}

}  // namespace mien::media
