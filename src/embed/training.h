#pragma once

#include "embed/subspace_model.h"
#include "embed/training_set.h"

namespace mien::embed {

/// Fills in `projection` and `matching`; the caller sets the other fields. Throws if the examples are all the
/// same.
SubspaceModel train(compute::Queue& queue, const TrainingSet& examples, const TrainingOptions& options);

}  // namespace mien::embed
