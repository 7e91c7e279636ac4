#include "search/suggestions.h"

#include <algorithm>

#include "search/vector_index.h"

namespace mien::search {

std::vector<LikelyPair> find_likely_pairs(Clusters& clusters, std::span<const int> sets,
                                          const embed::Matching& matching, compute::Workspace& workspace) {
  constexpr std::size_t kPairsInAll = 50'000;
  constexpr std::size_t kFewestForEach = 10;
  constexpr std::size_t kMostForEach = 500;
  constexpr std::size_t kWorthQuantizing = 16;
  const std::span<const int> roots = clusters.pack();
  if (sets.empty() || roots.empty()) return {};
  std::vector<float> queries;
  for (const int set : sets)
    queries.insert(queries.end(), clusters.mean(set), clusters.mean(set) + clusters.dimensions());
  const std::size_t k =
      std::min(std::clamp(kPairsInAll / sets.size(), kFewestForEach, kMostForEach), roots.size());
  const DeviceIndex index(*workspace.queue, clusters.means(), clusters.dimensions(), matching.metric,
                          sets.size() >= kWorthQuantizing);
  const Neighbors nearest = index.search(workspace, queries, static_cast<int>(k));

  std::vector<LikelyPair> pairs;
  for (std::size_t i = 0; i < nearest.size(); ++i) {
    const LikelyPair pair{sets[i / k], roots[nearest[i].row], nearest[i].similarity};
    const Clusters::Traits& a = clusters.traits(pair.set);
    const Clusters::Traits& b = clusters.traits(pair.other);
    if (pair.similarity < matching.pair_threshold || pair.set == pair.other ||
        (a.person != 0 && a.person == b.person) || std::min(a.quality, b.quality) < embed::kPoorQuality)
      continue;
    if (!clusters.is_kept_from(pair.other, pair.set) &&
        (b.person == 0 || !clusters.is_kept_from(pair.set, pair.other)))
      pairs.push_back(pair);
  }
  std::ranges::stable_sort(pairs, std::greater(), &LikelyPair::similarity);
  return pairs;
}

}  // namespace mien::search
