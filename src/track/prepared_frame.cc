#include "track/prepared_frame.h"

#include "track/camera_motion.h"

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

void FrameFaces::shrink(compute::Queue& queue, Size frame) {
  small.step = std::max(static_cast<float>(std::max(frame.width, frame.height)) / kMotionPictureSide, 1.F);
  const auto length = [&](int pixels) {
    return std::max(static_cast<int>(static_cast<float>(pixels) / small.step), 1);
  };
  small.size = {length(frame.width), length(frame.height)};
  const float first = (small.step - 1) / 2;
  const compute::WarpJob job = {{rgb.address(), frame}, {small.step, 0, first, 0, small.step, first}};
  const compute::Address target = shrunk.reserve(queue, compute::bytes_of(small.size));
  queue.warp({&job, 1}, small.size, target);
  std::vector<std::uint8_t>& pixels = small.pixels;
  pixels.resize(compute::bytes_of(small.size));
  queue.download(target, std::as_writable_bytes(std::span(pixels)));
  for (std::size_t i = 0; i < pixels.size() / kRgb; ++i)
    pixels[i] = (pixels[kRgb * i] + 2 * pixels[kRgb * i + 1] + pixels[kRgb * i + 2] + 2) / 4;
  pixels.resize(pixels.size() / kRgb);
}

}  // namespace mien::track
