#include "classify/classifier.h"

#include <numeric>

#include "base/error.h"

namespace mien::classify {

Classifier::Classifier(std::string name, const AttributeModel& model, const compute::Device& device)
    : name_(std::move(name)),
      model_(model),
      first_(*device.make_queue(), model.first, /*normalises=*/false) {}

void Classifier::classify(compute::Workspace& workspace, std::span<const embed::FaceInPicture> faces) const {
  const std::size_t batch = 4 * View::kMaxInputs / model_.view.inputs();
  const int units = model_.layers.units[0];
  compute::Queue& queue = *workspace.queue;
  for (std::size_t first = 0; first < faces.size(); first += batch) {
    const std::span some = faces.subspan(first, std::min(batch, faces.size() - first));
    const compute::Matrix inputs = look_at(workspace, model_.view, some);
    const compute::Matrix sums = {workspace.outputs.reserve(queue, sizeof(float) * some.size() * units),
                                  inputs.count, units};
    first_.apply(queue, inputs, sums.values);
    const std::vector<float> values = embed::download(queue, sums);
    for (std::size_t i = 0; i < some.size(); ++i)
      some[i].face->attributes.push_back(decide(std::span(values).subspan(i * units, units)));
  }
}

Attribute Classifier::decide(std::span<const float> sums) const {
  const compute::Layers& layers = model_.layers;
  std::vector<float> values;
  for (int layer = 0; layer < layers.count; ++layer) {
    std::vector<float> next(layers.units[layer]);
    for (int unit = 0; unit < layers.units[layer]; ++unit) {
      float sum = model_.upper[layers.start(layer) + unit];
      sum += layer == 0
                 ? sums[unit]
                 : std::transform_reduce(
                       values.begin(), values.end(),
                       &model_.upper[layers.weights_start(layer) + unit * layers.pitch(layer - 1)], 0.F);
      next[unit] = compute::sigmoid(sum);
    }
    values = std::move(next);
  }
  const auto best = std::ranges::max_element(values);
  if (std::isnan(*best)) fail("the model {} is damaged (its output is not a number)", name_);
  const float score = ramp(*best, compute::target_of(0, 1), compute::target_of(0, 0));
  return {name_, model_.labels[best - values.begin()], score};
}

}  // namespace mien::classify
