// Average-link clustering over nearest neighbours.
//
// The mean similarity between two sets is the dot product of their means, so a set is one row of a search. In
// each pass, every set that has changed finds its few nearest, and those links are tried, strongest first.
// Near copies of a face fill its list at first; once they are one set, the next pass sees past them.

#include "search/grouping.h"

#include <tbb/parallel_for.h>
#include <tbb/parallel_sort.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "base/geometry.h"

namespace mien::search {
namespace {

using Traits = Clusters::Traits;

float likeness(const Clusters& clusters, int a, int b, compute::Metric metric) {
  constexpr int kLanes = 8;
  const float* left = clusters.mean(a);
  const float* right = clusters.mean(b);
  const int dimensions = clusters.dimensions();
  if (metric != compute::Metric::kDot || dimensions % kLanes != 0)
    return compute::similarity(metric, left, right, dimensions);
  std::array<float, kLanes> sums{};
  for (int d = 0; d < dimensions; d += kLanes) {
    for (int lane = 0; lane < kLanes; ++lane) sums[lane] += left[d + lane] * right[d + lane];
  }
  return std::accumulate(sums.begin(), sums.end(), 0.F);
}

/// The similarity that two sets need, among so many. docs/collections.md gives the reasons.
class LinkThreshold {
 public:
  LinkThreshold(const embed::Matching& matching, std::size_t sets)
      : rules_(matching.crowds != nullptr ? kCrowdsRemoved : kCrowdsUnknown),
        for_singles_(matching.pair_threshold +
                     matching.rise *
                         (rules_.start +
                          rules_.growth * std::log(static_cast<float>(std::max<std::size_t>(sets, 2)) / 2))),
        least_(matching.pair_threshold + rules_.floor * matching.rise),
        least_for_a_name_(std::min(least_, matching.threshold(sets))),
        for_kin_(kKin * matching.rise),
        averages_(matching.metric == compute::Metric::kDot) {}

  /// No two sets need less.
  float least() const { return least_for_a_name_; }

  float operator()(const Traits& a, const Traits& b) const {
    constexpr float kOwnSimilarity = 0.64F;  // Between two faces of one person.
    constexpr int kFacesOfSomeone = 3;
    if (std::min(a.quality, b.quality) < embed::kPoorQuality) return embed::Matching::kMaxThreshold;
    const auto [fewer, more] = std::minmax(a.faces, b.faces);
    const float length = std::sqrt(kOwnSimilarity + (1 - kOwnSimilarity) / static_cast<float>(more));
    const bool passes_name = a.person != b.person;
    const float least =
        (passes_name ? least_for_a_name_ : least_) + for_kin_ * (1 - 1 / static_cast<float>(fewer));
    // A poor face is let off only against a set that is known to be someone.
    const int witnesses = a.is_weak() == b.is_weak() ? more : (a.is_weak() ? b : a).faces;
    const float quality = std::min(embed::pair_quality(a.quality, b.quality),
                                   witnesses >= kFacesOfSomeone ? 1 : (a.quality + b.quality) / 2);
    float threshold = std::max(least, for_singles_ * (averages_ ? length : 1)) +
                      rules_.caution * embed::margin_for(quality);
    if (passes_name)
      threshold =
          std::max(threshold, least + rules_.caution * embed::margin_for((a.person == 0 ? a : b).quality));
    return std::min(threshold, embed::Matching::kMaxThreshold);
  }

 private:
  /// All but the last are in units of Matching::rise, above the pair threshold.
  struct Rules {
    float start;
    float growth;  ///< For each e times as many sets.
    float floor;
    float caution;  ///< The share of a poor face's usual margin.
  };
  static constexpr Rules kCrowdsUnknown = {0, 0.385F, 1.67F, 1};
  static constexpr Rules kCrowdsRemoved = {0.62F, 0.17F, 0.9F, 0.15F};
  static constexpr float kKin = 0.75F;

  Rules rules_;
  float for_singles_;
  float least_;
  float least_for_a_name_;
  float for_kin_;
  bool averages_;
};

struct Edge {
  float rank = 0;
  int a = 0;
  int b = 0;
  float similarity = 0;
  bool suffices = false;  ///< Whether that reached the threshold, when the link was last weighed.

  bool operator==(const Edge&) const = default;
  /// Whether it is tried later.
  bool operator<(const Edge& other) const {
    return rank != other.rank ? rank < other.rank : std::pair(a, b) > std::pair(other.a, other.b);
  }
};

/// Doubles and weak faces wait until the others have formed their sets.
Edge link_of(const Clusters& clusters, int a, int b, float similarity) {
  constexpr float kTurn = 2;
  const auto turn = [&](int set) {
    return clusters.traits(set).is_weak()               ? 3 * kTurn
           : clusters.traits(set).is_duplicate_in_photo ? kTurn
                                                        : 0;
  };
  return {similarity - turn(a) - turn(b), std::min(a, b), std::max(a, b), similarity};
}

/// Calls `work` for each link, on all threads.
template <typename Work>
void for_each_link(std::span<Edge> links, const Work& work) {
  constexpr std::size_t kLinksInATask = 512;
  tbb::parallel_for(tbb::blocked_range<std::size_t>(0, links.size(), kLinksInATask), [&](const auto& range) {
    for (std::size_t i = range.begin(); i < range.end(); ++i) work(links[i]);
  });
}

/// Adds the links from each unsettled set to its nearest, and settles it. Returns the number of those sets.
std::size_t find_links(Clusters& clusters, std::span<const int> roots, GraphOptions options,
                       const LinkThreshold& threshold, compute::Workspace& workspace,
                       std::vector<Edge>& links) {
  constexpr std::size_t kFewestNeighbors = 6;
  constexpr std::size_t kMostNeighbors = 64;
  std::vector<int> queries;
  for (int row = 0; row < std::ssize(roots); ++row) {
    if (!std::exchange(clusters.traits(roots[row]).is_clean, true)) queries.push_back(row);
  }
  if (queries.empty()) return 0;

  // A set finds itself too. When few ask, each can afford a longer list.
  const std::size_t k =
      std::min(1 + std::clamp(roots.size() / queries.size(), kFewestNeighbors, kMostNeighbors), roots.size());
  options.k = static_cast<int>(k);
  const Neighbors nearest =
      neighbor_graph(workspace, clusters.means(), clusters.dimensions(), queries, options);
  const std::size_t older = links.size();
  for (std::size_t i = 0; i < nearest.size(); ++i) {
    const auto [row, similarity] = nearest[i];
    if (similarity >= threshold.least() && row != queries[i / k])
      links.push_back({.a = queries[i / k], .b = row, .similarity = similarity});
  }
  for_each_link(std::span(links).subspan(older),
                [&](Edge& link) { link = link_of(clusters, roots[link.a], roots[link.b], link.similarity); });
  return queries.size();
}

/// Links that wait their turn, in bands of rank. As sets grow, most links come to repeat others or to lie
/// within one set. A band drops those before it is weighed, which its threads can then do together.
class LinkQueue {
 public:
  bool empty() const { return bands_.empty(); }
  void add(const Edge& link) { bands_[band_of(link)].push_back(link); }
  /// Whether a link belongs after the band that was taken last.
  bool is_later(const Edge& link) const { return band_of(link) < taken_; }

  /// The highest band, between roots, each pair once.
  std::vector<Edge> take(const Clusters& clusters) {
    auto band = bands_.extract(std::prev(bands_.end()));
    taken_ = band.key();
    std::vector<Edge>& links = band.mapped();
    for_each_link(links, [&](Edge& link) {
      const int a = clusters.root(link.a);
      const int b = clusters.root(link.b);
      link = {.a = std::min(a, b), .b = std::max(a, b)};
    });
    std::erase_if(links, [](const Edge& link) { return link.a == link.b; });
    tbb::parallel_sort(links);
    links.erase(std::unique(links.begin(), links.end()), links.end());
    return std::move(links);
  }

 private:
  static int band_of(const Edge& link) {
    constexpr float kBandsInAUnit = 256;
    return static_cast<int>(std::floor(link.rank * kBandsInAUnit));
  }

  std::map<int, std::vector<Edge>> bands_;
  int taken_ = 0;
};

/// Tries the links, and leaves those that a later pass, with fewer sets and so a lower bar, may accept.
bool follow_links(Clusters& clusters, compute::Metric metric, const LinkThreshold& threshold,
                  std::vector<Edge>& links) {
  LinkQueue pending;
  for (const Edge& link : std::exchange(links, {})) pending.add(link);
  const auto weigh = [&](int a, int b) {
    Edge link = link_of(clusters, a, b, likeness(clusters, a, b, metric));
    link.suffices = link.similarity >= threshold(clusters.traits(a), clusters.traits(b));
    return link;
  };
  const auto is_put_off = [&](const Edge& link) {
    if (!link.suffices) {
      if (link.similarity >= threshold.least()) links.push_back(link);
      return true;
    }
    if (pending.is_later(link)) pending.add(link);
    return pending.is_later(link);
  };
  bool joined = false;
  while (!pending.empty()) {
    std::vector<Edge> band = pending.take(clusters);
    for_each_link(band, [&](Edge& link) { link = weigh(link.a, link.b); });
    std::erase_if(band, is_put_off);
    tbb::parallel_sort(band.rbegin(), band.rend());
    for (std::size_t i = 0; i < band.size(); ++i) {
      // Joins must take turns, and would spend most of them waiting for memory.
      constexpr std::size_t kLinksAhead = 4;
      const Edge& coming = band[std::min(i + kLinksAhead, band.size() - 1)];
      clusters.prefetch(coming.a);
      clusters.prefetch(coming.b);
      // A join before it in the band may have changed either set.
      const int a = clusters.root(band[i].a);
      const int b = clusters.root(band[i].b);
      joined = (a != b && !is_put_off(weigh(a, b)) && clusters.join(a, b)) || joined;
    }
  }
  return joined;
}

}  // namespace

void add_found_face(Clusters& clusters, int set, Face& face, const embed::Matching& matching, bool by_yunet) {
  float trust = 1;
  if (matching.crowds != nullptr) {
    matching.crowds->remove_from(face.embedding);
  } else if (by_yunet) {
    // Hands, ears and halves of faces can be sharp and large, and their embeddings all resemble each other.
    // YuNet gives them up to 0.88, and 99 in 100 clear faces over 0.9. Other detectors' scores have other
    // scales.
    trust = std::lerp(0.4F, 1.F, ramp(face.score, 0.82F, 0.92F));
  }
  clusters.add_face(set, face.embedding, std::min(face.quality, trust));
}

void share_photo(Clusters& clusters, std::span<const int> sets, const embed::Matching& matching) {
  const float lookalike_bar = matching.pair_threshold + 3 * matching.rise;
  std::vector<int> individuals(sets.size());
  std::iota(individuals.begin(), individuals.end(), 0);
  for (std::size_t i = 0; i < sets.size(); ++i) {
    Traits& traits = clusters.traits(sets[i]);
    if (traits.is_clean || traits.faces != 1) continue;
    for (std::size_t other = 0; other < sets.size(); ++other) {
      if (sets[other] == sets[i]) continue;
      const float similarity = likeness(clusters, sets[i], sets[other], matching.metric);
      traits.is_duplicate_in_photo = traits.is_duplicate_in_photo || similarity >= lookalike_bar;
      const float quality = std::min(traits.quality, clusters.traits(sets[other]).quality);
      if (similarity >= matching.threshold_for_doubles() + embed::margin_for(quality))
        std::ranges::replace(individuals, int{individuals[other]}, int{individuals[i]});
    }
  }
  clusters.keep_apart(sets, individuals);
}

void group(Clusters& clusters, const embed::Matching& matching, compute::Workspace& workspace,
           const GroupingOptions& options) {
  auto lap = [last = std::chrono::steady_clock::now()]() mutable {
    const auto before = std::exchange(last, std::chrono::steady_clock::now());
    return std::chrono::duration<double>(last - before).count();
  };
  std::vector<Edge> links;
  GraphOptions graph{.metric = matching.metric,
                     .max_exact_pairs = options.max_exact_pairs.value_or(affordable_pairs(*workspace.queue)),
                     .make_workspace = options.make_workspace};
  for (bool joined = true; joined; ++graph.seed) {
    const std::span<const int> roots = clusters.pack();
    const LinkThreshold threshold(matching, roots.size());
    GroupingPass pass = {roots.size(), find_links(clusters, roots, graph, threshold, workspace, links),
                         links.size(), lap()};
    joined = follow_links(clusters, matching.metric, threshold, links);
    pass.link_seconds = lap();
    if (options.on_pass) options.on_pass(pass);
  }
}

}  // namespace mien::search
