#include "detect/anchor_heads.h"

#include <algorithm>

#include "base/error.h"

namespace mien::detect {
namespace {

constexpr int kGrids = compute::AnchorHead::kGrids;
constexpr int kFinestStride = 8;
// Both families group their outputs by kind, finest stride first: scores, (objectness,) boxes, landmarks.
constexpr std::size_t kYunetOutputs = 12;
constexpr std::size_t kScrfdOutputs = 9;

}  // namespace

graph::PixelFormat pixel_format_of(const graph::Model& model) {
  if (model.outputs.size() == kYunetOutputs) return {.bgr = true};
  if (model.outputs.size() == kScrfdOutputs) {
    constexpr float kScale = 1.F / 128;
    constexpr float kBias = -127.5F / 128;
    return {false, {kScale, kScale, kScale}, {kBias, kBias, kBias}};
  }
  fail("this is not a face detector: it has {} output(s), where YuNet has {} and SCRFD with landmarks {}",
       model.outputs.size(), kYunetOutputs, kScrfdOutputs);
}

compute::AnchorHead head_of(const compute::Executable& executable, Size tile, int samples) {
  const std::vector<graph::Output>& outputs = executable.program().outputs;
  const bool is_yunet = outputs.size() == kYunetOutputs;
  compute::AnchorHead head{.samples = samples};
  for (int index = 0; index < kGrids; ++index) {
    compute::AnchorGrid& grid = head.grids[index];
    grid.stride = kFinestStride << index;
    grid.columns = tile.width / grid.stride;
    grid.per_cell = is_yunet ? 1 : 2;
    grid.anchors = grid.columns * (tile.height / grid.stride) * grid.per_cell;
    std::size_t next = index;
    const auto take = [&](std::int64_t values) {
      const std::size_t output = std::exchange(next, next + kGrids);
      if (graph::element_count(outputs[output].shape) != values * grid.anchors) {
        fail("this is not a YuNet or SCRFD detector: the output '{}' is {}, not {}x{}", outputs[output].name,
             graph::to_text(outputs[output].shape), grid.anchors, values);
      }
      return static_cast<std::int64_t>(executable.output_offset(output, samples));
    };
    grid.scores = take(1);
    if (is_yunet) grid.objectness = take(1);
    grid.boxes = take(4);
    grid.landmarks = take(std::int64_t{2} * compute::kLandmarks);
  }
  return head;
}

}  // namespace mien::detect
