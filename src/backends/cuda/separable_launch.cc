#include <algorithm>

#include "backends/cuda/block_tiling.h"
#include "backends/cuda/launches.h"

namespace mien::cuda {
namespace {

using graph::Conv;

/// The steps that fill the stages of a fused block; null for those that it lacks.
struct Stages {
  const Conv* stem = nullptr;
  const Conv* expand = nullptr;
  const Conv* filter = nullptr;
  const Conv* project = nullptr;
  const graph::Pool* pool = nullptr;
  int length = 0;
};

bool is_usual_3x3(const Conv& conv) {
  const auto is_usual = [&](const graph::Slide& slide) {
    return slide.kernel == 3 && slide.dilation == 1 && slide.stride == conv.rows.stride &&
           slide.stride <= 2 && slide.pad_before == 1 && slide.pad_after <= 1;
  };
  return conv.depthwise && conv.residual < 0 && is_usual(conv.rows) && is_usual(conv.columns);
}

bool halves_exactly(const graph::Pool& pool) {
  constexpr graph::Slide kHalving = {.kernel = 2, .stride = 2};
  return !pool.average && pool.rows == kHalving && pool.columns == kHalving && pool.input.height % 2 == 0 &&
         pool.input.width % 2 == 0;
}

Stages match_stages(std::span<const graph::Step> steps) {
  Stages stages;
  const auto take = [&]<typename Kind>(const Kind*& stage, const auto& fits) {
    const Kind* step = stages.length < std::ssize(steps) ? std::get_if<Kind>(&steps[stages.length]) : nullptr;
    if (step == nullptr || !fits(*step)) return false;
    stage = step;
    ++stages.length;
    return true;
  };
  take(stages.stem, [](const Conv& conv) { return conv.source && conv.residual < 0; });
  take(stages.expand, [](const Conv& conv) { return conv.pointwise() && conv.residual < 0; });
  if (!take(stages.filter, is_usual_3x3)) return {};
  if (stages.filter->rows.stride == 1 && take(stages.pool, halves_exactly)) return stages;

  // A 1x1 convolution between two depthwise ones serves better as the next block's expansion: a block without
  // a projection is the lighter kernel. That holds unless it narrows the map.
  constexpr int kWidestProjection = 256;
  const Conv* after =
      stages.length + 1 < std::ssize(steps) ? std::get_if<Conv>(&steps[stages.length + 1]) : nullptr;
  take(stages.project, [&](const Conv& conv) {
    const bool serves_next = after != nullptr && is_usual_3x3(*after) && conv.residual < 0 &&
                             conv.output.pitch() >= conv.input.pitch();
    return conv.pointwise() && !serves_next && conv.output.pitch() <= kWidestProjection;
  });
  return stages;
}

BlockShape block_shape(const Stages& stages) {
  const Conv& filter = *stages.filter;
  FusedBlock block{.input = stages.expand != nullptr ? stages.expand->input : filter.input,
                   .filtered = filter.output,
                   .output = filter.output,
                   .stride = filter.rows.stride,
                   .has_slopes = !filter.slopes.empty(),
                   .bounds = filter.bounds,
                   .pools = stages.pool != nullptr};
  if (stages.stem != nullptr) block.stem = shape_of(*stages.stem);
  if (stages.project != nullptr) block.output = stages.project->output;
  if (stages.pool != nullptr) block.output = stages.pool->output;
  return {block, stages.stem != nullptr, stages.expand != nullptr, stages.project != nullptr};
}

}  // namespace

int fused_block_length(std::span<const graph::Step> steps, const Gpu& gpu) {
  const Stages stages = match_stages(steps);
  return stages.length > 0 && !possible_tilings(block_shape(stages), gpu).empty() ? stages.length : 0;
}

Launch fused_block_launch(std::span<const graph::Step> steps, const Gpu& gpu, Weights& weights) {
  const Stages stages = match_stages(steps);
  const BlockShape shape = block_shape(stages);
  const int chunk = shape.block.chunk();
  Weights::Packed stem;
  Weights::Packed expand;
  Weights::Packed project;
  if (shape.has_stem) stem = weights.add_stem(*stages.stem);
  if (shape.expands) expand = weights.add_pointwise(*stages.expand, std::min(chunk, kPanel));
  if (shape.projects) project = weights.add_pointwise(*stages.project, kPanel);
  const Weights::Offset taps = weights.add_depthwise_3x3(*stages.filter);
  const int residual = shape.projects ? stages.project->residual : -1;

  const Kernel<FusedBlock> kernel = block_kernel(chunk, shape.projects);
  gpu.allow_shared_memory(kernel.address());
  return [=](const Frame& frame) {
    const int images = frame.samples * shape.block.output.count;
    FusedBlock block = shape.block;
    if (shape.has_stem) block.stem = bound_to(frame, block.stem, -1, stem);
    block.in = frame.data(block.input.tensor);
    block.expand = {frame.weight(expand.weights), frame.finish(expand)};
    block.taps = frame.weight(taps);
    block.project = {frame.weight(project.weights), frame.finish(project)};
    block.residual = frame.data(residual);
    block.out = frame.data(block.output.tensor);
    block.tiling = choose_tiling(shape, images, gpu).value();
    return kernel(dim3(block.tiling.across, block.tiling.down, images), block, block.tiling.shared_bytes);
  };
}

}  // namespace mien::cuda
