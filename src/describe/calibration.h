#pragma once

#include <functional>

#include "describe/examples.h"
#include "describe/projection.h"

namespace mien::describe {

using Fit = std::function<Projection(const Examples&)>;

/// Thresholds that let about `stranger_rate` of strangers through. A projection flatters the people whom it
/// was fitted to, so each fifth of them in turn plays the strangers to a projection fitted to the rest.
Matching calibrate(compute::Queue& queue, const Examples& examples, const Fit& fit, compute::Metric metric,
                   double stranger_rate);

}  // namespace mien::describe
