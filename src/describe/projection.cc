#include "describe/projection.h"

namespace mien::describe {

Projector::Projector(compute::Queue& queue, const Projection& projection, compute::Metric metric)
    : mean_(queue, projection.mean, projection.layout.features()),
      basis_(queue, projection.basis, projection.layout.inputs),
      parts_(projection.layout.parts),
      gain_(projection.gain),
      metric_(metric) {
  queue.finish();  // Other queues will read them.
}

void Projector::apply(compute::Queue& queue, const compute::Matrix& features,
                      compute::Address embeddings) const {
  compute::SubspaceOperations& operations = queue.subspace();
  operations.subtract(features, mean_.values);
  operations.project(features, basis_, gain_, embeddings);
  if (metric_ != compute::Metric::kDot) return;
  operations.normalise({embeddings, features.count * parts_, basis_.count / parts_});
  operations.normalise({embeddings, features.count, basis_.count});
}

}  // namespace mien::describe
