#pragma once

// Chooses settings by cross-validation.

#include "classify/training.h"

namespace mien::classify {

/// The grid of settings to try. Those that `fixed` sets are not varied.
std::vector<AttributeSettings> candidates_for(const AttributeOptions& fixed, const View& view);

/// A bounded sample of the training examples to tune on, spread evenly over each label.
std::vector<const Example*> sample_for_tuning(std::span<const Example* const> examples);

/// The plan of a dataset that serves all these candidates.
Dataset::Plan plan_for(std::span<const AttributeSettings> candidates, const View& view, int labels);

/// How each candidate does on the pictures that it was not trained on. All their networks train at once.
std::vector<Metrics> cross_validate(compute::Queue& queue, const Dataset& dataset,
                                    std::span<const AttributeSettings> candidates, const Schedule& schedule);

/// Picks by squared error, which is less noisy than accuracy.
std::size_t best_of(std::span<const Metrics> metrics);

}  // namespace mien::classify
