#include <webp/decode.h>
#include <webp/demux.h>

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "media/codecs.h"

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
void decode_into(std::span<const std::uint8_t> bytes, Image& canvas, int left, int top) {
  const std::span<std::uint8_t> pixels =
      canvas.bytes().subspan(top * canvas.row_bytes() + static_cast<std::size_t>(left) * kRgb);
  const auto stride = static_cast<int>(canvas.row_bytes());
  if (WebPDecodeRGBInto(bytes.data(), bytes.size(), pixels.data(), pixels.size(), stride) == nullptr) {
    fail_damaged();
  }
}

/// The frame may cover only part of the canvas; the demuxer has checked that it lies inside.
void decode_first_frame(const WebPDemuxer* demuxer, Image& canvas) {
  WebPIterator frame{};
  if (demuxer == nullptr || WebPDemuxGetFrame(demuxer, 1, &frame) == 0) fail_damaged();
  const std::unique_ptr<WebPIterator, decltype(&WebPDemuxReleaseIterator)> owner(&frame,
                                                                                 WebPDemuxReleaseIterator);
  std::ranges::fill(canvas.bytes(), 0);
  decode_into({frame.fragment.bytes, frame.fragment.size}, canvas, frame.x_offset, frame.y_offset);
}

Orientation orientation(const WebPDemuxer* demuxer) {
  WebPChunkIterator exif{};
  if (demuxer == nullptr || WebPDemuxGetChunk(demuxer, "EXIF", 1, &exif) == 0) return Orientation::kUpright;
  const std::span<const std::uint8_t> block(exif.chunk.bytes, exif.chunk.size);  // Within the file's bytes.
  WebPDemuxReleaseChunkIterator(&exif);
  return exif_orientation(block);
}

}  // namespace

StoredPicture decode_webp(std::span<const std::uint8_t> bytes) {
  if (declared_size(bytes) > bytes.size()) fail("the WebP data is cut off");
  WebPBitstreamFeatures features{};
  if (WebPGetFeatures(bytes.data(), bytes.size(), &features) != VP8_STATUS_OK) fail_damaged();
  Image image(features.width, features.height);

  // Null when any chunk is malformed, which a still picture's pixels may survive.
  const WebPData data{bytes.data(), bytes.size()};
  const Demuxer demuxer(WebPDemux(&data), WebPDemuxDelete);
  if (features.has_animation != 0) {
    decode_first_frame(demuxer.get(), image);
  } else {
    decode_into(bytes, image, 0, 0);
  }
  return {std::move(image), orientation(demuxer.get())};
}

}  // namespace mien::media
