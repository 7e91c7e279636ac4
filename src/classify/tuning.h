#pragma once

// Chooses settings by cross-validation.

#include "classify/training.h"

namespace mien::classify {

/// Every combination of the values worth trying. What `fixed` sets stays as it is.
std::vector<AttributeSettings> candidates_for(const AttributeOptions& fixed, const View& view);

/// At most so many training examples to tune on, spread evenly over each label.
std::vector<const Example*> sample_for_tuning(std::span<const Example* const> examples);

/// The dataset that tuning among these needs.
Dataset::Plan plan_for(std::span<const AttributeSettings> candidates, const View& view, int labels);

/// How each candidate does on the pictures that it was not trained on. All their networks train at once.
std::vector<Metrics> cross_validate(compute::Queue& queue, const Dataset& dataset,
                                    std::span<const AttributeSettings> candidates, const Schedule& course);

/// By squared error, which chance sways less than it does accuracy.
std::size_t best_of(std::span<const Metrics> tallies);

}  // namespace mien::classify
