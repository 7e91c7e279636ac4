#include <webp/decode.h>
#include <webp/demux.h>

#include <algorithm>
#include <memory>

#include "base/byte_reader.h"
#include "base/error.h"
#include "media/image/codecs.h"
#include "media/image/metadata.h"

namespace mien::media {
namespace {

[[noreturn]] void fail_damaged() { fail("the WebP data is damaged"); }

/// The length that the RIFF header gives for the whole file.
std::size_t declared_size(std::span<const std::uint8_t> bytes) {
  constexpr std::size_t kRiffHeader = 8;
  return kRiffHeader + ByteReader(bytes, "WebP", ByteReader::Order::kLittleEndian).at(4).number(4);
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
void decode_first_frame(std::span<const std::uint8_t> bytes, Image& canvas, Alpha alpha) {
  const WebPData data{bytes.data(), bytes.size()};
  const std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> demuxer(WebPDemux(&data), WebPDemuxDelete);
  WebPIterator frame{};
  if (!demuxer || WebPDemuxGetFrame(demuxer.get(), 1, &frame) == 0) fail_damaged();
  const std::unique_ptr<WebPIterator, decltype(&WebPDemuxReleaseIterator)> owner(&frame,
                                                                                 WebPDemuxReleaseIterator);
  std::ranges::fill(canvas.bytes(), alpha == Alpha::kDrop ? 0 : 255);
  decode_into({frame.fragment.bytes, frame.fragment.size}, canvas, frame.x_offset, frame.y_offset, alpha);
}

}  // namespace

StoredPicture decode_webp(std::span<const std::uint8_t> bytes, Alpha alpha) {
  if (declared_size(bytes) > bytes.size()) fail("the WebP data is cut off");
  WebPBitstreamFeatures features{};
  if (WebPGetFeatures(bytes.data(), bytes.size(), &features) != VP8_STATUS_OK) fail_damaged();
  Image image(features.width, features.height);

  if (features.has_animation != 0) {
    decode_first_frame(bytes, image, alpha);
  } else {
    decode_into(bytes, image, 0, 0, alpha);
  }
  return {std::move(image), Metadata(bytes).orientation()};
}

}  // namespace mien::media
