#pragma once

#include "describe/examples.h"
#include "describe/subspace_model.h"

namespace mien::describe {

/// The projection and its matching; the caller knows the rest. Throws if the examples are all the same.
SubspaceModel train(compute::Queue& queue, const Examples& examples, const TrainingOptions& options);

}  // namespace mien::describe
