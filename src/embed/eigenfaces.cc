#include <numbers>

#include "embed/fitting.h"
#include "embed/pca.h"

namespace mien::embed {

Projection fit_eigenfaces(compute::Queue& queue, const TrainingSet& examples, int components,
                          compute::Metric metric) {
  const DeviceMatrix faces(queue, examples.features, examples.layout.inputs);
  const Components found = find_components(queue, faces, components);
  if (found.count == 0) return {};

  // Two independent faces lie about sqrt(2) times as far from each other as from the mean face.
  const std::vector<float> origin(found.count);
  double distances = 0;
  for (std::size_t first = 0; first < found.weights.size(); first += found.count)
    distances += 1 - similarity(metric, &found.weights[first], origin.data(), found.count);

  return {.layout = examples.layout,
          .outputs = found.count,
          .mean = download(queue, found.mean),
          .basis = download(queue, find_axes(queue, found, faces)),
          .eigenvalues = found.eigenvalues,
          .gain = static_cast<float>(faces.count / (std::numbers::sqrt2 * distances))};
}

}  // namespace mien::embed
