#include "embed/training.h"

#include "base/error.h"
#include "embed/calibration.h"
#include "embed/fitting.h"

namespace mien::embed {

SubspaceModel train(compute::Queue& queue, const TrainingSet& examples, const TrainingOptions& options) {
  using compute::Metric;
  const bool gabor = options.method == TrainingMethod::kGabor;
  const Metric metric = gabor ? Metric::kDot : options.distance == Distance::kL1 ? Metric::kL1 : Metric::kL2;
  // Eigenfaces tell people apart less well, and at Gabor's rate would reject too many known people.
  const double stranger_rate = gabor ? 0.05 : 0.085;
  const Fit fit = [&](const TrainingSet& some) {
    return gabor ? fit_discriminants(queue, some, options.components)
                 : fit_eigenfaces(queue, some, options.components, metric);
  };

  SubspaceModel model = {.method = options.method, .projection = fit(examples)};
  if (model.projection.outputs == 0) fail("the faces do not differ, so there is nothing to learn");
  model.matching = calibrate(queue, examples, fit, metric, stranger_rate);
  return model;
}

}  // namespace mien::embed
