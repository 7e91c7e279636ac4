#include "backends/cpu/network/fused_chain.h"

#include <algorithm>

namespace mien::cpu {
namespace {

/// How many rows a layer computes at once: as many as keep its input and output in the L2 cache along with
/// its neighbours', or more if needed to amortise reading its weights. An even count suits the depthwise
/// kernel.
int choose_step(const Layer& layer) {
  constexpr std::size_t kStepBytes = 64 << 10;
  const std::size_t row_floats =
      std::max(std::int64_t{layer.output.width} * layer.output_pitch,
               std::int64_t{layer.input.channels} * layer.input.width * layer.rows.stride);
  const std::size_t rows = std::max(kStepBytes, layer.weight_bytes) / (row_floats * sizeof(float));
  const int least = divide_up(Depthwise3x3::kMaxRows, layer.rows.stride);
  return static_cast<int>(
      std::min<std::size_t>(std::max<std::size_t>(rows / 2 * 2, least), layer.output.height));
}

}  // namespace

FusedChain::FusedChain(const std::vector<const Layer*>& layers) {
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const Layer* layer = layers[i];
    if (layer->writes_tiles && i + 1 < layers.size() && layers[i + 1]->reads_tiles)
      layer = pairs_.emplace_back(make_fused_pair(*layer, *layers[++i])).get();
    stages_.push_back({layer, choose_step(*layer)});
  }
  for (std::size_t i = 0; i + 1 < stages_.size(); ++i) {
    Stage& stage = stages_[i];
    const Stage& reader = stages_[i + 1];
    const graph::WindowAxis& window_axis = reader.layer->rows;
    const Margins margins = reader.layer->margins;
    const int pitch = stage.layer->output_pitch;
    stage.slots =
        std::min((reader.step - 1) * window_axis.stride + window_axis.reach(), stage.layer->output.height);
    stage.margin_before = margins.left * pitch;
    stage.row_size = stage.layer->output.width * pitch;
    stage.stride =
        round_up(stage.margin_before + stage.row_size + margins.right * pitch, graph::kChannelGroup);
    stage.ring_offset = ring_floats_;
    ring_floats_ += stage.slots * stage.stride;
  }
}

std::int64_t FusedChain::overlap_cost(const std::vector<const Layer*>& layers, int bands) {
  const int cuts = std::min(bands, layers.back()->output.height) - 1;
  std::int64_t extra = 0;
  int overlap = 0;  // Rows of a layer's output that two adjacent bands both compute.
  for (std::size_t index = layers.size(); index-- > 0;) {
    const Layer* layer = layers[index];
    extra += layer->cost_of_row * overlap * cuts;
    const graph::WindowAxis& window_axis = layer->rows;
    overlap = std::clamp((overlap - 1) * window_axis.stride + window_axis.reach(), 0, layer->input.height);
  }
  return extra;
}

/// One run of the chain over a band of rows.
struct FusedChain::Pass {
  const std::vector<Stage>& stages;
  const reference::Tensors& tensors;
  int image;
  ChainScratch& scratch;

  float* image_of(int tensor, const graph::FeatureMap& map) const {
    // The network's input has a layout of its own, and a loader that knows it.
    if (tensor < 0 || tensor == graph::Program::kInputTensor) return nullptr;
    return tensors[tensor] + std::ptrdiff_t{image} * map.image_size();
  }

  Rows whole(const graph::FeatureMap& map) const {
    return {image_of(map.tensor, map), map.height, map.row_size()};
  }

  Rows output_of(std::size_t index) const {
    const Stage& stage = stages[index];
    if (index + 1 == stages.size()) return whole(stage.layer->output);
    return {scratch.rings.data() + stage.ring_offset + stage.margin_before, stage.slots, stage.stride};
  }

  /// Makes sure that a stage has computed rows [begin, end), skipping earlier ones that nobody needs.
  void pull(std::size_t index, int begin, int end) const {
    const Layer& layer = *stages[index].layer;
    RowTask task{.input = index == 0 ? whole(layer.input) : output_of(index - 1),
                 .output = output_of(index),
                 .residual = image_of(layer.residual, layer.output),
                 .tensors = &tensors,
                 .scratch = &scratch.layer};
    int& done = scratch.progress[index];
    for (done = std::max(done, begin); done < end; done = task.end) {
      task.begin = done;
      task.end = std::min(done + stages[index].step, end);
      if (index > 0) {
        pull(index - 1, layer.rows.source(task.begin, 0),
             std::min(layer.rows.source(task.end - 1, layer.rows.kernel - 1) + 1, layer.input.height));
      }
      layer.compute(task);
    }
  }
};

void FusedChain::run(const reference::Tensors& tensors, int image, int begin, int end,
                     ChainScratch& scratch) const {
  float* rings = scratch.rings.reserve(ring_floats_);
  for (const Stage& stage : stages_) {
    for (int slot = 0; slot < stage.slots && stage.stride > stage.row_size; ++slot) {
      float* row = rings + stage.ring_offset + slot * stage.stride;
      std::fill_n(row, stage.margin_before, 0.F);
      std::fill(row + stage.margin_before + stage.row_size, row + stage.stride, 0.F);
    }
  }
  scratch.progress.assign(stages_.size(), 0);
  Pass{stages_, tensors, image, scratch}.pull(stages_.size() - 1, begin, end);
}

}  // namespace mien::cpu
