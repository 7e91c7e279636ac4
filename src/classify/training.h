#pragma once

#include "classify/learner.h"

namespace mien::classify {

struct Schedule {
  int epochs = 0;
  std::uint64_t seed = 0;
  std::function<void(int epochs_done)> progress;  ///< May be empty.
};

/// The multiply-adds of training in one form.
double cost_of(Form form, const Dataset::Plan& plan, double training_rows, double rows, int epochs);
Form cheaper_form(const Dataset& dataset, int epochs);

/// Trains the single network in `batch`, and evaluates each of the `sets` sets after every epoch.
std::vector<Evaluation> train(MlpBatch& batch, const Dataset& dataset, int sets, const Schedule& schedule);

/// Throws if training diverged. Returns whether the network beats always predicting the most common label.
bool check_outcome(const Evaluation& training, const Weights& weights);

}  // namespace mien::classify
