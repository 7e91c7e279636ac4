#pragma once

#include "describe/examples.h"
#include "describe/projection.h"

namespace mien::describe {

// Both give a projection without outputs if the examples are all the same.

/// Its gain makes two of the examples about 1 apart by `metric`, on average.
Projection fit_eigenfaces(compute::Queue& queue, const Examples& examples, int components,
                          compute::Metric metric);

/// PCA and then LDA for each part, as one basis.
Projection fit_discriminants(compute::Queue& queue, const Examples& examples, int components);

}  // namespace mien::describe
