#include "classify/training.h"

#include <numeric>

#include "base/error.h"

namespace mien::classify {

double cost_of(Form form, const Dataset::Plan& plan, double loader, double rows, int epochs) {
  const double inputs = plan.view.inputs();
  const double units = plan.widest;
  // Updating a block's velocities makes a product cost 1.5 times as much. The direct form has two products,
  // plus its dot products.
  if (form == Form::kDirect) return epochs * inputs * (loader * (3 * units + 48) + rows * units);
  return rows * (units + loader) * inputs + epochs * loader * units * (1.5 * loader + rows);
}

Form cheaper_form(const Dataset& dataset, int epochs) {
  constexpr double kMostProducts = 1 << 29;
  const double loader = dataset.loader(dataset.plan().shifts);
  const double rows = dataset.rows().count;
  const auto cost = [&](Form form) { return cost_of(form, dataset.plan(), loader, rows, epochs); };
  return loader * rows <= kMostProducts && cost(Form::kDual) < cost(Form::kDirect) ? Form::kDual
                                                                                   : Form::kDirect;
}

std::vector<Evaluation> train(MlpBatch& learners, const Dataset& dataset, int sets, const Schedule& course) {
  constexpr int kOnly[] = {0};
  const std::size_t labels = dataset.plan().labels;
  std::vector<int> loader(dataset.loader(dataset.plan().shifts));
  std::iota(loader.begin(), loader.end(), 0);
  std::vector<int> judged(loader.begin(), loader.begin() + dataset.originals());
  for (int row = static_cast<int>(loader.size()); row < dataset.rows().count; ++row) judged.push_back(row);

  std::vector<Evaluation> evaluations(sets, {.confusion = std::vector(labels, std::vector<int>(labels))});
  for (int epoch = 0; epoch < course.epochs; ++epoch) {
    const std::vector<int> order = shuffled(loader, course.seed, epoch);
    learners.learn({&order, 1}, kOnly);
    const std::vector<float> outputs = std::move(learners.respond({&judged, 1}, kOnly)[0]);
    std::vector<Metrics> tallies(sets);
    for (std::size_t i = 0; i < judged.size(); ++i) {
      const int set = dataset.sets()[judged[i]];
      const int label = dataset.labels()[judged[i]];
      const int given = tallies[set].add(std::span(outputs).subspan(i * labels, labels), label);
      if (epoch + 1 == course.epochs) ++evaluations[set].confusion[label][given];
    }
    for (int set = 0; set < sets; ++set) {
      evaluations[set].faces = tallies[set].rows;
      evaluations[set].accuracy.push_back(tallies[set].accuracy());
      evaluations[set].error.push_back(tallies[set].error());
    }
    if (course.progress) course.progress(epoch + 1);
  }
  return evaluations;
}

bool check_outcome(const Evaluation& training, const Weights& weights) {
  // The baseline error, when the input is ignored and each output is its mean target.
  double blind_error = 0;
  double commonest = 0;
  for (const std::vector<int>& row : training.confusion) {
    const double share = std::accumulate(row.begin(), row.end(), 0.) / training.faces;
    blind_error += share * (1 - share) * std::pow(compute::target_of(0, 0) - compute::target_of(0, 1), 2);
    commonest = std::max(commonest, share);
  }
  const auto is_finite = [](float value) { return std::isfinite(value); };
  const bool learnt = training.accuracy.back() > commonest + 1e-6;
  if (!std::ranges::all_of(weights.first, is_finite) || !std::ranges::all_of(weights.upper, is_finite) ||
      !(learnt || training.error.back() < 1.5 * blind_error)) {
    fail(
        "training diverged: the network gets only {:.0f}% of its own pictures right. Lower the learning rate "
        "or the momentum",
        100 * training.accuracy.back());
  }
  return learnt;
}

}  // namespace mien::classify
