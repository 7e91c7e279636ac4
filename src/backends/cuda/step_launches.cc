#include <algorithm>

#include "backends/cuda/launches.h"

namespace mien::cuda {
namespace {

Launch channelwise_launch(Kernel<MapStep> kernel, const MapStep& shape, int residual,
                          const Weights::Packed& packed) {
  return [=](const Frame& frame) {
    const MapStep step = bound_to(frame, shape, residual, packed);
    return kernel(blocks_for(std::int64_t{step.pixels()} * step.output.pitch() / kThreadChannels), step);
  };
}

Launch product_launch(Kernel<MapStep> kernel, ProductTile tile, const graph::Conv& conv,
                      const Weights::Packed& packed) {
  return [=, shape = shape_of(conv), residual = conv.residual](const Frame& frame) {
    const MapStep step = bound_to(frame, shape, residual, packed);
    return kernel(dim3(divide_up(step.pixels(), tile.pixels), divide_up(step.output.pitch(), tile.channels)),
                  step);
  };
}

Launch stem_launch(const graph::Conv& conv, const Weights::Packed& packed) {
  const MapStep shape = shape_of(conv);
  const int tiles = divide_up(conv.output.height, kStemTile / 2) * divide_up(conv.output.width, kStemTile);
  const int patch_bytes =
      stem_patch_height(shape, kStemTile / 2) * stem_patch_width(shape, kStemTile) * kStemPixelBytes;
  return [=, residual = conv.residual](const Frame& frame) {
    return stem_kernel()(tiles * frame.samples, bound_to(frame, shape, residual, packed), patch_bytes);
  };
}

Launch launch_of(const graph::Conv& conv, Type type, Weights& weights) {
  if (conv.depthwise)
    return channelwise_launch(depthwise_kernel(type), shape_of(conv), conv.residual,
                              weights.add_floats(conv));
  if (type == Type::kFloat)
    return product_launch(float_convolution_kernel(), kFloatTile, conv, weights.add_floats(conv));
  if (conv.source) return stem_launch(conv, weights.add_stem(conv));
  return product_launch(half_convolution_kernel(), kHalfTile, conv, weights.add_dense(conv));
}

Launch launch_of(const graph::Pool& pool, Type type, Weights& /*weights*/) {
  MapStep shape{pool.input, pool.output, pool.rows, pool.columns};
  shape.average = pool.average;
  shape.counts_padding = pool.counts_padding;
  return channelwise_launch(pool_kernel(type), shape, -1, {});
}

Launch launch_of(const graph::Resize& resize, Type type, Weights& weights) {
  return [type, shape = MapStep{resize.input, resize.output}, residual = resize.residual,
          rows = weights.add(resize.rows), columns = weights.add(resize.columns)](const Frame& frame) {
    MapStep step = shape;
    step.row_blends = frame.weight<graph::Blend>(rows);
    step.column_blends = frame.weight<graph::Blend>(columns);
    return channelwise_launch(resize_kernel(type), step, residual, {})(frame);
  };
}

Launch launch_of(const graph::Reduce& reduce, Type /*type*/, Weights& /*weights*/) {
  return [reduce](const Frame& frame) {
    const ReduceStep step{make_walk(reduce.out, reduce.first, reduce.first),
                          make_walk(reduce.along, reduce.along, reduce.along),
                          frame.tensors[reduce.out.tensor], frame.tensors[reduce.first.tensor], reduce.op};
    return reduce_kernel()(dim3(blocks_for(std::int64_t{32} * step.results.count), frame.samples), step);
  };
}

Launch launch_of(const graph::Elementwise& elementwise, Type /*type*/, Weights& /*weights*/) {
  const graph::Step step = elementwise;
  return elementwise_launch({&step, 1});
}

Launch clear_launch(int tensor) {
  return [tensor](const Frame& frame) {
    const ClearStep step{frame.tensors[tensor], frame.tensors[tensor].sample_stride * frame.samples};
    return clear_kernel()(blocks_for(step.elements), step);
  };
}

}  // namespace

MapStep shape_of(const graph::Conv& conv) {
  MapStep step{conv.input, conv.output, conv.rows, conv.columns};
  step.source = conv.source.value_or(graph::Source{});
  step.has_source = conv.source.has_value();
  return step;
}

MapStep bound_to(const Frame& frame, MapStep step, int residual, const Weights::Packed& packed) {
  step.images = frame.samples * step.output.count;
  step.in = frame.tensors[step.input.tensor];
  step.out = frame.data(step.output.tensor);
  step.residual = frame.data(residual);
  step.weights = frame.weight(packed.weights);
  step.finish = frame.finish(packed);
  return step;
}

Launch elementwise_launch(std::span<const graph::Step> steps) {
  return [steps = std::vector(steps.begin(), steps.end())](const Frame& frame) {
    ElementwiseSteps arguments;
    std::int64_t elements = 0;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const auto& step = std::get<graph::Elementwise>(steps[i]);
      arguments.steps[i] = {make_walk(step.out, step.a, step.b),
                            frame.tensors[step.out.tensor],
                            frame.tensors[step.a.tensor],
                            frame.tensors[step.b.tensor],
                            step.bounds,
                            step.op};
      elements += arguments.steps[i].walk.count;
    }
    // A grid for the mean size: the threads of a larger step take several elements each.
    const dim3 grid(blocks_for(divide_up<std::int64_t>(elements, std::ssize(steps))), frame.samples,
                    steps.size());
    return elementwise_kernel()(grid, arguments);
  };
}

void add_step_launches(const graph::Step& step, Type type, Weights& weights, std::vector<Launch>& launches) {
  const auto* elementwise = std::get_if<graph::Elementwise>(&step);
  if (elementwise != nullptr && elementwise->clears_tensor)
    launches.push_back(clear_launch(elementwise->out.tensor));
  launches.push_back(std::visit([&](const auto& kind) { return launch_of(kind, type, weights); }, step));
}

}  // namespace mien::cuda
