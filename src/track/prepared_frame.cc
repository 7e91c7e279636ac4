#include "track/prepared_frame.h"

namespace mien::track {

void LoadedFrame::load(compute::Queue& queue, const Frame& frame) {
  const Frame& narrow = to_8bit(frame, narrowed);
  planes = {room.mirror(queue, std::as_bytes(std::span(narrow.bytes))), narrow.format};
  // The host's copy spares a wait for the device.
  const compute::DeviceFrame on_host = {compute::host_address(narrow.bytes.data()), narrow.format};
  for (int point = 0; point < std::ssize(grid); ++point) grid[point] = compute::grid_luma(on_host, point);
}

void FrameFaces::convert(compute::Queue& queue, const compute::DeviceFrame& frame,
                         analysis::FrameAnalyzer& analyzer) {
  const Size size = frame.format.size;
  const compute::Address pixels = rgb.reserve(queue, compute::bytes_of(size));
  queue.video().to_rgb(frame, pixels);
  picture = analyzer.picture_of({pixels, size}, stretched);
}

}  // namespace mien::track
