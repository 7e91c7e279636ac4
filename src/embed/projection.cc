#include "embed/projection.h"

namespace mien::embed {

Projector::Projector(compute::Queue& queue, const Projection& projection, bool normalises)
    : mean_(queue, projection.mean, projection.layout.features()),
      basis_(queue, projection.basis, projection.layout.inputs),
      parts_(projection.layout.parts),
      gain_(projection.gain),
      normalises_(normalises) {
  queue.finish();  // Other queues will read them.
}

void Projector::apply(compute::Queue& queue, const compute::Matrix& features,
                      compute::Address embeddings) const {
  compute::SubspaceOperations& operations = queue.subspace();
  operations.subtract(features, mean_.values);
  operations.project(features, basis_, gain_, embeddings);
  if (!normalises_) return;
  operations.normalise({embeddings, features.count * parts_, basis_.count / parts_});
  operations.normalise({embeddings, features.count, basis_.count});
}

}  // namespace mien::embed
