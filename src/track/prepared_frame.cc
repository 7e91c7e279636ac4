#include "track/prepared_frame.h"

namespace mien::track {

void LoadedFrame::load(compute::Queue& queue, const Frame& frame) {
  const Frame& narrow = to_8bit(frame, narrowed);
  planes = {room.mirror(queue, std::as_bytes(std::span(narrow.bytes))), narrow.format};
  grid = queue.video().sample_luma(planes);
}

void FrameFaces::convert(compute::Queue& queue, const compute::DeviceFrame& frame,
                         analysis::FrameAnalyzer& analyzer) {
  const Size size = frame.format.size;
  const compute::Address pixels = rgb.reserve(queue, compute::bytes_of(size));
  queue.video().to_rgb(frame, pixels);
  picture = analyzer.picture_of({pixels, size}, stretched);
}

}  // namespace mien::track
