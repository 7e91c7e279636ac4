#pragma once

#include <functional>

#include "embed/projection.h"
#include "embed/training_set.h"

namespace mien::embed {

using Fit = std::function<Projection(const TrainingSet&)>;

/// Thresholds that accept about `stranger_rate` of strangers. A projection does better on the people that it
/// was fitted to, so this uses five-fold cross-validation: each fifth of the people in turn are the strangers
/// for a projection fitted to the rest.
Matching calibrate(compute::Queue& queue, const TrainingSet& examples, const Fit& fit, compute::Metric metric,
                   double stranger_rate);

}  // namespace mien::embed
