#include "classify/training.h"

#include <numeric>

#include "base/error.h"

namespace mien::classify {

double cost_of(Form form, const Dataset::Plan& plan, double training_rows, double rows, int epochs) {
  const double inputs = plan.view.inputs();
  const double units = plan.widest;
  // Updating a block's velocities makes a product cost 1.5 times as much. The direct form has two products,
  // plus its dot products.
  if (form == Form::kDirect) return epochs * inputs * (training_rows * (3 * units + 48) + rows * units);
  return rows * (units + training_rows) * inputs +
         epochs * training_rows * units * (1.5 * training_rows + rows);
}

Form cheaper_form(const Dataset& dataset, int epochs) {
  constexpr double kMostProducts = 1 << 29;
  const double training_rows = dataset.training_rows(dataset.plan().shifts);
  const double rows = dataset.rows().count;
  const auto cost = [&](Form form) { return cost_of(form, dataset.plan(), training_rows, rows, epochs); };
  return training_rows * rows <= kMostProducts && cost(Form::kDual) < cost(Form::kDirect) ? Form::kDual
                                                                                          : Form::kDirect;
}

std::vector<Evaluation> train(MlpBatch& batch, const Dataset& dataset, int sets, const Schedule& schedule) {
  constexpr int kOnly[] = {0};
  const std::size_t labels = dataset.plan().labels;
  std::vector<int> training_rows(dataset.training_rows(dataset.plan().shifts));
  std::iota(training_rows.begin(), training_rows.end(), 0);
  std::vector<int> evaluated_rows(training_rows.begin(), training_rows.begin() + dataset.originals());
  for (int row = static_cast<int>(training_rows.size()); row < dataset.rows().count; ++row)
    evaluated_rows.push_back(row);

  std::vector<Evaluation> evaluations(sets, {.confusion = std::vector(labels, std::vector<int>(labels))});
  for (int epoch = 0; epoch < schedule.epochs; ++epoch) {
    const std::vector<int> order = shuffled(training_rows, schedule.seed, epoch);
    batch.train({&order, 1}, kOnly);
    const std::vector<float> outputs = std::move(batch.infer({&evaluated_rows, 1}, kOnly)[0]);
    std::vector<Metrics> metrics(sets);
    for (std::size_t i = 0; i < evaluated_rows.size(); ++i) {
      const int set = dataset.sets()[evaluated_rows[i]];
      const int label = dataset.labels()[evaluated_rows[i]];
      const int given = metrics[set].add(std::span(outputs).subspan(i * labels, labels), label);
      if (epoch + 1 == schedule.epochs) ++evaluations[set].confusion[label][given];
    }
    for (int set = 0; set < sets; ++set) {
      evaluations[set].faces = metrics[set].rows;
      evaluations[set].accuracy.push_back(metrics[set].accuracy());
      evaluations[set].error.push_back(metrics[set].error());
    }
    if (schedule.progress) schedule.progress(epoch + 1);
  }
  return evaluations;
}

bool check_outcome(const Evaluation& training, const Weights& weights) {
  // The baseline error, when the input is ignored and each output is its mean target.
  double baseline_error = 0;
  double commonest = 0;
  for (const std::vector<int>& row : training.confusion) {
    const double share = std::accumulate(row.begin(), row.end(), 0.) / training.faces;
    baseline_error += share * (1 - share) * std::pow(compute::target_of(0, 0) - compute::target_of(0, 1), 2);
    commonest = std::max(commonest, share);
  }
  const auto is_finite = [](float value) { return std::isfinite(value); };
  const bool learnt = training.accuracy.back() > commonest + 1e-6;
  if (!std::ranges::all_of(weights.first, is_finite) || !std::ranges::all_of(weights.upper, is_finite) ||
      !(learnt || training.error.back() < 1.5 * baseline_error)) {
    fail(
        "training diverged: the network gets only {:.0f}% of its own pictures right. Lower the learning rate "
        "or the momentum",
        100 * training.accuracy.back());
  }
  return learnt;
}

}  // namespace mien::classify
