#pragma once

// The contract with a device's video engines.

#include <optional>

#include "base/coded_video.h"
#include "compute/scratch.h"

namespace mien::compute {

/// Decodes one stream into the device's memory. It conceals nothing: a call throws at damage, or at a picture
/// that is not as the CodedVideo said, and the decoder is then of no more use.
class VideoDecoder {
 public:
  virtual ~VideoDecoder() = default;

  /// In decoding order.
  virtual void send(const Packet& packet) = 0;
  /// After the last packet: makes the frames that were held back ready.
  virtual void flush() = 0;
  /// Swaps `room` for memory that holds the next frame in display order, and returns its packet's stamp.
  /// Empty if none is ready. The planes are laid out as in Frame::bytes, and any queue may read them at once.
  virtual std::optional<std::int64_t> receive(Scratch& room) = 0;
};

/// Where a decoded frame's 8-bit planes begin. A deeper frame is followed by such a copy.
MIEN_PORTABLE std::size_t offset_of_8bit_planes(const FrameFormat& format) {
  return format.depth > 8 ? 2 * format.plane_start(FrameFormat::kPlanes) : 0;
}

}  // namespace mien::compute
