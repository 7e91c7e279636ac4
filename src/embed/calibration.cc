#include "embed/calibration.h"

#include <algorithm>
#include <map>

#include "embed/pca.h"

namespace mien::embed {
namespace {

constexpr int kFolds = 5;
constexpr int kLeastFoldFaces = 4;

/// A sample that is large enough to calibrate on, with as many people as possible. The people are numbered
/// from 0.
TrainingSet sample_of(const TrainingSet& examples) {
  constexpr int kMostFaces = 600;
  constexpr int kLeastEach = 5;
  const int each = std::max(kLeastEach, kMostFaces / examples.count_people());
  TrainingSet sample = {examples.layout};
  std::map<int, std::vector<int>> faces_of;
  for (int face = 0; face < examples.count(); ++face) faces_of[examples.people[face]].push_back(face);
  int number = 0;
  for (const auto& [person, own] : faces_of) {
    const std::size_t taken = std::min<std::size_t>(own.size(), each);
    for (std::size_t i = 0; i < taken; ++i)
      sample.add(examples.features_of(own[i * own.size() / taken]), number);
    ++number;
    if (sample.count() >= kMostFaces) break;
  }
  return sample;
}

/// The same examples in the coordinates of all their principal components: every distance among them is
/// preserved, and the folds have far fewer dimensions.
TrainingSet in_pca_coordinates(compute::Queue& queue, const TrainingSet& examples) {
  const std::size_t n = examples.count();
  TrainingSet result = {{examples.layout.parts, examples.count()}, {}, examples.people};
  result.features.resize(n * result.layout.features());
  for (int part = 0; part < examples.layout.parts; ++part) {
    const DeviceMatrix rows(queue, examples.part(part), examples.layout.inputs);
    const Components found = find_components(queue, rows, examples.count());
    for (std::size_t face = 0; face < n; ++face) {
      std::copy_n(found.weights.data() + face * found.count, found.count,
                  &result.features[(face * result.layout.parts + part) * n]);
    }
  }
  return result;
}

/// Each probe's similarity to every known face, nearest first: [probes][known].
std::vector<compute::Neighbor> compare_all(compute::Queue& queue, const Projection& projection,
                                           compute::Metric metric, const TrainingSet& known,
                                           const TrainingSet& probes) {
  const Projector projector(queue, projection, metric == compute::Metric::kDot);
  const auto embed = [&](const TrainingSet& examples) {
    const DeviceMatrix features(queue, examples.features, examples.layout.features());
    DeviceMatrix embeddings(queue, examples.count(), projection.dimensions());
    projector.apply(queue, features, embeddings.values);
    queue.finish();
    return embeddings;
  };
  return search(queue, embed(known), embed(probes), known.count(), metric);
}

/// The value that `share` of the others exceed.
float upper_quantile(std::vector<float>& values, double share) {
  const auto place = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  std::ranges::nth_element(values, place, std::greater());
  return *place;
}

/// For too few examples to hold any out: halfway between the similarity of the two closest people and a
/// perfect match.
float guess_threshold(compute::Queue& queue, const TrainingSet& examples, const Fit& fit,
                      compute::Metric metric) {
  const Projection projection = fit(examples);
  if (projection.outputs == 0) return Matching::kMaxThreshold;
  const std::vector<compute::Neighbor> all = compare_all(queue, projection, metric, examples, examples);
  float nearest = 0;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (examples.people[i / examples.count()] != examples.people[all[i].row])
      nearest = std::max(nearest, all[i].similarity);
  }
  return std::min((nearest + 1) / 2, Matching::kMaxThreshold);
}

}  // namespace

Matching calibrate(compute::Queue& queue, const TrainingSet& examples, const Fit& fit, compute::Metric metric,
                   double stranger_rate) {
  const TrainingSet sample = in_pca_coordinates(queue, sample_of(examples));
  std::vector<float> pairs;
  std::vector<float> nearest;
  for (int fold = 0; fold < kFolds; ++fold) {
    TrainingSet known = {sample.layout};
    TrainingSet strangers = {sample.layout};
    for (int face = 0; face < sample.count(); ++face)
      (sample.people[face] % kFolds == fold ? strangers : known)
          .add(sample.features_of(face), sample.people[face]);
    if (strangers.count() == 0 || known.count() < kLeastFoldFaces) continue;
    const Projection projection = fit(known);
    if (projection.outputs == 0) continue;
    const std::vector<compute::Neighbor> all = compare_all(queue, projection, metric, known, strangers);
    for (std::size_t i = 0; i < all.size(); ++i) {
      pairs.push_back(all[i].similarity);
      if (i % known.count() == 0) nearest.push_back(all[i].similarity);
    }
  }
  if (pairs.empty()) return {metric, guess_threshold(queue, sample, fit, metric), 0};

  const double gallery_faces = static_cast<double>(pairs.size()) / static_cast<double>(nearest.size());
  const float for_pairs = std::clamp(upper_quantile(pairs, stranger_rate), -1.F, Matching::kMaxThreshold);
  const float for_gallery =
      std::clamp(upper_quantile(nearest, stranger_rate), for_pairs, Matching::kMaxThreshold);
  return {metric, for_pairs,
          static_cast<float>((for_gallery - for_pairs) / std::sqrt(std::log(gallery_faces)))};
}

}  // namespace mien::embed
