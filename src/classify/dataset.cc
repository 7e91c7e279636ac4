#include "classify/dataset.h"

namespace mien::classify {

Dataset::Dataset(compute::Queue& queue, const Plan& plan, std::span<const Example* const> examples)
    : plan_(plan),
      originals_(static_cast<int>(std::ranges::count(examples, 0, &Example::set))),
      mean_(queue, std::vector<float>(plan.view.inputs()), plan.view.inputs()) {
  all_ = {queue, plan.widest + training_rows(plan.shifts) + static_cast<int>(examples.size()) - originals_,
          plan.view.inputs()};
  const auto add = [&](std::span<const float> inputs, const Example& example) {
    const int row = static_cast<int>(labels_.size());
    queue.upload(std::as_bytes(inputs), rows_of(rows(), row, row + 1).values);
    labels_.push_back(example.label);
    sets_.push_back(example.set);
  };
  const std::span training = examples.first(originals_);
  for (const Example* example : training) add(example->inputs, *example);
  for (int shift = 0; plan.shifts && shift < kShifts; ++shift) {
    for (const Example* example : training) add(shifted(example->inputs, plan.view.size, shift), *example);
  }
  for (const Example* example : examples.subspan(originals_)) add(example->inputs, *example);
  labels_on_device_ = queue.allocate(labels_.size() * sizeof(int));
  queue.upload(std::as_bytes(std::span(labels_)), labels_on_device());

  if (plan.view.plain) return;
  // The component that all pictures share moves every unit at every step, and saturates the units if the
  // pictures are bright. But without any such component the network overfits. So it is replaced by a uniform
  // grey with a fixed norm.
  constexpr float kSharedLength = 8;
  queue.subspace().average(rows_of(rows(), 0, originals_), mean_.values);
  std::vector<float> mean = embed::download(queue, mean_);
  const float offset = kSharedLength / plan.view.gain() / std::sqrt(static_cast<float>(mean.size()));
  for (float& value : mean) value -= offset;
  queue.upload(std::as_bytes(std::span(mean)), mean_.values);
  queue.subspace().subtract(rows(), mean_.values);
}

}  // namespace mien::classify
