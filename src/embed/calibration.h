#pragma once

#include <functional>

#include "embed/projection.h"
#include "embed/training_set.h"

namespace mien::embed {

using Fit = std::function<Projection(const TrainingSet&)>;

/// Thresholds that let about `stranger_rate` of strangers through. A projection flatters the people whom it
/// was fitted to, so each fifth of them in turn plays the strangers to a projection fitted to the rest.
Matching calibrate(compute::Queue& queue, const TrainingSet& examples, const Fit& fit, compute::Metric metric,
                   double stranger_rate);

}  // namespace mien::embed
