// Linear discriminant analysis within the principal components.

#include <algorithm>
#include <map>
#include <numeric>

#include "embed/fitting.h"
#include "embed/pca.h"

namespace mien::embed {
namespace {

/// The within-class scatter: that of the weights about their own person's mean. [components][components]
std::vector<float> scatter_within(compute::Queue& queue, const Components& found,
                                  std::span<const int> people) {
  const std::size_t faces = people.size();
  const std::size_t count = found.count;
  std::map<int, std::vector<std::size_t>> faces_of;
  for (std::size_t face = 0; face < faces; ++face) faces_of[people[face]].push_back(face);

  std::vector<float> deviations(count * faces);  // [components][faces]
  for (const auto& [person, own] : faces_of) {
    for (std::size_t c = 0; c < count; ++c) {
      float mean = 0;
      for (const std::size_t face : own)
        mean += found.weights[face * count + c] / static_cast<float>(own.size());
      for (const std::size_t face : own)
        deviations[c * faces + face] = found.weights[face * count + c] - mean;
    }
  }
  const DeviceMatrix rows(queue, deviations, static_cast<int>(faces));
  const DeviceMatrix scatter(queue, found.count, found.count);
  queue.subspace().gemm_nt(rows, rows, scatter.values);
  return download(queue, scatter);
}

/// The `outputs` directions with the highest ratio of total to within-class scatter, each scaled to a
/// within-class scatter of 1: [outputs][components]. The total scatter is diagonal here, so dividing by its
/// square root leaves an ordinary eigenproblem.
std::vector<float> find_discriminants(compute::Queue& queue, const Components& found,
                                      std::span<const int> people, int outputs) {
  // A few pictures understate how a person varies, so every direction gets this share of the mean scatter.
  constexpr double kRegularisation = 0.05;
  const std::size_t count = found.count;
  const std::vector<float>& total = found.eigenvalues;
  const auto floor =
      static_cast<float>(kRegularisation * std::accumulate(total.begin(), total.end(), 0.) / found.count);

  std::vector<float> negated = scatter_within(queue, found, people);  // The smallest eigenvalues are wanted.
  for (std::size_t i = 0; i < count; ++i) {
    negated[i * count + i] += floor;
    for (std::size_t j = 0; j < count; ++j) negated[i * count + j] /= -std::sqrt(total[i] * total[j]);
  }
  const DeviceMatrix matrix(queue, negated, found.count);
  const DeviceMatrix values(queue, 1, outputs);
  const DeviceMatrix vectors(queue, outputs, found.count);
  queue.subspace().eigh(matrix, outputs, values.values, vectors.values);

  const std::vector<float> shares = download(queue, values);
  std::vector<float> directions = download(queue, vectors);
  for (std::size_t i = 0; i < shares.size(); ++i) {
    const float within = std::max(-shares[i], floor / total[0]);  // Only rounding could make it less.
    for (std::size_t j = 0; j < count; ++j) directions[i * count + j] /= std::sqrt(total[j] * within);
  }
  return directions;
}

}  // namespace

Projection fit_discriminants(compute::Queue& queue, const TrainingSet& examples, int components) {
  // N people differ in only N - 1 directions. The extra directions help to tell strangers from them.
  constexpr int kLeastOutputs = 64;
  const auto [parts, inputs] = examples.layout;
  Projection projection = {.layout = examples.layout,
                           .outputs = std::min({std::max(examples.count_people() - 1, kLeastOutputs),
                                                examples.count() - 1, components})};
  bool varies = false;
  for (int part = 0; part < parts; ++part) {
    const DeviceMatrix rows(queue, examples.part(part), inputs);
    const Components found = find_components(queue, rows, components);
    std::ranges::copy(download(queue, found.mean), std::back_inserter(projection.mean));
    if (const int outputs = std::min(projection.outputs, found.count); outputs > 0) {
      const DeviceMatrix directions(queue, find_discriminants(queue, found, examples.people, outputs),
                                    found.count);
      const DeviceMatrix axes = find_axes(queue, found, rows);
      const DeviceMatrix basis(queue, outputs, inputs);
      queue.subspace().gemm(directions, axes, basis.values);
      std::ranges::copy(download(queue, basis), std::back_inserter(projection.basis));
      varies = true;
    }
    // A part with too few components is filled up with zeros.
    projection.basis.resize(static_cast<std::size_t>(part + 1) * projection.outputs * inputs);
  }
  return varies ? projection : Projection{};
}

}  // namespace mien::embed
