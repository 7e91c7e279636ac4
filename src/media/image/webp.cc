#include <webp/decode.h>
#include <webp/demux.h>

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "media/image/codecs.h"

namespace mien::media {
namespace {

using Demuxer = std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)>;

[[noreturn]] void fail_damaged() { fail("the WebP data is damaged"); }

/// The length that the RIFF header gives for the whole file.
std::size_t declared_size(std::span<const std::uint8_t> bytes) {
  constexpr std::size_t kRiffHeader = 8;
  std::size_t size = 0;
  for (int i = 0; i < 4; ++i) size |= std::size_t{bytes[4 + i]} << (8 * i);
  return kRiffHeader + size;
}

/// Decodes a still picture or one frame with its top left at (`left`, `top`) of the canvas.
void decode_into(std::span<const std::uint8_t> bytes, Image& canvas, int left, int top, Alpha alpha) {
  const std::span<std::uint8_t> pixels =
      canvas.bytes().subspan(top * canvas.row_bytes() + static_cast<std::size_t>(left) * kRgb);
  const auto stride = static_cast<int>(canvas.row_bytes());
  if (alpha == Alpha::kDrop) {
    if (WebPDecodeRGBInto(bytes.data(), bytes.size(), pixels.data(), pixels.size(), stride) == nullptr)
      fail_damaged();
    return;
  }
  int width = 0;
  int height = 0;
  const std::unique_ptr<std::uint8_t, decltype(&WebPFree)> rgba(
      WebPDecodeRGBA(bytes.data(), bytes.size(), &width, &height), WebPFree);
  if (!rgba || left + width > canvas.width() || top + height > canvas.height()) fail_damaged();
  const std::uint8_t* from = rgba.get();
  for (int y = 0; y < height; ++y) {
    std::uint8_t* to = &pixels[y * canvas.row_bytes()];
    for (int x = 0; x < width; ++x, from += kRgb + 1) {
      for (int c = 0; c < kRgb; ++c) *to++ = over_white(from[c], from[kRgb]);
    }
  }
}

/// The frame may cover only part of the canvas; the demuxer has checked that it lies inside.
void decode_first_frame(const WebPDemuxer* demuxer, Image& canvas, Alpha alpha) {
  WebPIterator frame{};
  if (demuxer == nullptr || WebPDemuxGetFrame(demuxer, 1, &frame) == 0) fail_damaged();
  const std::unique_ptr<WebPIterator, decltype(&WebPDemuxReleaseIterator)> owner(&frame,
                                                                                 WebPDemuxReleaseIterator);
  std::ranges::fill(canvas.bytes(), alpha == Alpha::kDrop ? 0 : 255);
  decode_into({frame.fragment.bytes, frame.fragment.size}, canvas, frame.x_offset, frame.y_offset, alpha);
}

Orientation orientation(const WebPDemuxer* demuxer) {
  WebPChunkIterator exif{};
  if (demuxer == nullptr || WebPDemuxGetChunk(demuxer, "EXIF", 1, &exif) == 0) return Orientation::kUpright;
  const std::span<const std::uint8_t> block(exif.chunk.bytes, exif.chunk.size);  // Within the file's bytes.
  WebPDemuxReleaseChunkIterator(&exif);
  return exif_orientation(block);
}

}  // namespace

StoredPicture decode_webp(std::span<const std::uint8_t> bytes, Alpha alpha) {
  if (declared_size(bytes) > bytes.size()) fail("the WebP data is cut off");
  WebPBitstreamFeatures features{};
  if (WebPGetFeatures(bytes.data(), bytes.size(), &features) != VP8_STATUS_OK) fail_damaged();
  Image image(features.width, features.height);

  // Null when any chunk is malformed, which a still picture's pixels may survive.
  const WebPData data{bytes.data(), bytes.size()};
  const Demuxer demuxer(WebPDemux(&data), WebPDemuxDelete);
  if (features.has_animation != 0) {
    decode_first_frame(demuxer.get(), image, alpha);
  } else {
    decode_into(bytes, image, 0, 0, alpha);
  }
  return {std::move(image), orientation(demuxer.get())};
}

}  // namespace mien::media
