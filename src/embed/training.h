#pragma once

#include "embed/subspace_model.h"
#include "embed/training_set.h"

namespace mien::embed {

/// The projection and its matching; the caller knows the rest. Throws if the examples are all the same.
SubspaceModel train(compute::Queue& queue, const TrainingSet& examples, const TrainingOptions& options);

}  // namespace mien::embed
