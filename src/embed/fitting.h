#pragma once

#include "embed/projection.h"
#include "embed/training_set.h"

namespace mien::embed {

// Both give a projection without outputs if the examples are all the same.

/// Its gain makes two of the examples about 1 apart by `metric`, on average.
Projection fit_eigenfaces(compute::Queue& queue, const TrainingSet& examples, int components,
                          compute::Metric metric);

/// PCA and then LDA for each part, as one basis.
Projection fit_discriminants(compute::Queue& queue, const TrainingSet& examples, int components);

}  // namespace mien::embed
