#include "classify/tuning.h"

#include <numeric>

namespace mien::classify {
namespace {

constexpr int kFolds = 4;

/// Stratified folds: assigns each label's pictures to the folds round-robin, in a random order.
std::vector<int> folds_of(const Dataset& dataset, std::uint64_t seed) {
  std::vector<int> rows(dataset.originals());
  std::iota(rows.begin(), rows.end(), 0);
  rows = shuffled(rows, ~seed, 0);
  std::ranges::stable_sort(rows, {}, [&](int row) { return dataset.labels()[row]; });
  std::vector<int> folds(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) folds[rows[i]] = static_cast<int>(i % kFolds);
  return folds;
}

}  // namespace

std::vector<AttributeSettings> candidates_for(const AttributeOptions& fixed, const View& view) {
  const auto choices = []<typename T>(const std::optional<T>& given, std::vector<T> otherwise) {
    return given ? std::vector<T>{*given} : otherwise;
  };
  std::vector<AttributeSettings> candidates;
  for (const bool shifts : choices(view.has_pixels() ? fixed.shifts : false, {false, true})) {
    for (const std::vector<int>& hidden : choices(fixed.hidden, {{30}, {100}})) {
      for (const float rate : choices(fixed.learning_rate, {0.1F, 0.3F, 0.9F})) {
        for (const float momentum : choices(fixed.momentum, {0.3F, 0.6F}))
          candidates.push_back({hidden, rate, momentum, shifts});
      }
    }
  }
  return candidates;
}

std::vector<const Example*> sample_for_tuning(std::span<const Example* const> examples) {
  constexpr std::size_t kMost = 400;
  std::vector<const Example*> training;
  std::ranges::copy_if(examples, std::back_inserter(training),
                       [](const Example* each) { return each->set == 0; });
  std::ranges::stable_sort(training, {}, &Example::label);
  std::vector<const Example*> sample(std::min(training.size(), kMost));
  for (std::size_t i = 0; i < sample.size(); ++i) sample[i] = training[i * training.size() / sample.size()];
  return sample;
}

Dataset::Plan plan_for(std::span<const AttributeSettings> candidates, const View& view, int labels) {
  Dataset::Plan plan = {view, labels};
  for (const AttributeSettings& candidate : candidates) {
    plan.widest = std::max(plan.widest, candidate.hidden[0]);
    plan.shifts = plan.shifts || candidate.shifts;
  }
  return plan;
}

std::vector<Metrics> cross_validate(compute::Queue& queue, const Dataset& dataset,
                                    std::span<const AttributeSettings> candidates, const Schedule& schedule) {
  const std::vector<int> folds = folds_of(dataset, schedule.seed);
  std::vector<std::vector<int>> training_rows(std::size_t{2} * kFolds);  // Without shifts, and with.
  std::vector<std::vector<int>> held_out(kFolds);
  for (int row = 0; row < dataset.training_rows(dataset.plan().shifts); ++row) {
    for (int fold = 0; fold < kFolds; ++fold) {
      const bool is_held_out = folds[row % dataset.originals()] == fold;
      if (row < dataset.originals()) (is_held_out ? held_out : training_rows)[fold].push_back(row);
      if (!is_held_out) training_rows[kFolds + fold].push_back(row);
    }
  }
  std::vector<AttributeSettings> networks;
  std::vector<int> fold_of;
  std::vector<int> order_of;
  for (const AttributeSettings& candidate : candidates) {
    for (int fold = 0; fold < kFolds; ++fold) {
      networks.push_back(candidate);
      fold_of.push_back(fold);
      order_of.push_back(fold + (candidate.shifts ? kFolds : 0));
    }
  }

  MlpBatch batch(queue, dataset, networks, schedule.seed, Form::kDual);
  constexpr int kEpochsAtOnce = 10;  // A network's coefficients then stay in the cache for a while.
  for (int first = 0; first < schedule.epochs; first += kEpochsAtOnce) {
    const int end = std::min(first + kEpochsAtOnce, schedule.epochs);
    std::vector<std::vector<int>> orders(training_rows.size());
    for (std::size_t i = 0; i < training_rows.size(); ++i) {
      for (int epoch = first; epoch < end; ++epoch)
        std::ranges::copy(shuffled(training_rows[i], schedule.seed, epoch), std::back_inserter(orders[i]));
    }
    batch.train(orders, order_of);
    if (schedule.progress) schedule.progress(end);
  }

  const std::vector<std::vector<float>> outputs = batch.infer(held_out, fold_of);
  const std::size_t labels = dataset.plan().labels;
  std::vector<Metrics> metrics(candidates.size());
  for (std::size_t network = 0; network < networks.size(); ++network) {
    const std::vector<int>& rows = held_out[fold_of[network]];
    for (std::size_t i = 0; i < rows.size(); ++i)
      metrics[network / kFolds].add(std::span(outputs[network]).subspan(i * labels, labels),
                                    dataset.labels()[rows[i]]);
  }
  return metrics;
}

std::size_t best_of(std::span<const Metrics> metrics) {
  const auto error_of = [](const Metrics& candidate) {
    return std::isnan(candidate.error()) ? INFINITY : candidate.error();
  };
  return std::ranges::min_element(metrics, {}, error_of) - metrics.begin();
}

}  // namespace mien::classify
