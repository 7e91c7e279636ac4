#include "api/collection/suggest.h"

#include <algorithm>
#include <set>

#include "search/suggestions.h"
#include "store/people.h"
#include "store/stored_clusters.h"

namespace mien::collection {
namespace {

using Origin = store::StoredClusters::Origin;
using store::Subject;

/// A named group stands for its person.
Subject subject_of(const Origin& origin) { return {origin.person, origin.person == 0 ? origin.group : 0}; }

bool is_listed(const Origin& origin) {
  return origin.faces > 0 && !origin.is_hidden && subject_of(origin).number() != 0;
}

/// The sets of `wanted`, or else of everyone: those with names, and then the largest.
std::vector<int> sets_to_ask_for(std::span<const Origin> origins, std::span<const Subject> wanted) {
  constexpr std::size_t kMostSets = 2'000;
  std::vector<int> sets;
  for (int set = 0; set < std::ssize(origins); ++set) {
    const auto is_theirs = [&](const Subject& subject) {
      return subject.number() == (subject.group != 0 ? origins[set].group : origins[set].person);
    };
    if (is_listed(origins[set]) && (wanted.empty() || std::ranges::any_of(wanted, is_theirs)))
      sets.push_back(set);
  }
  std::ranges::stable_sort(sets, std::greater(),
                           [&](int set) { return std::pair(origins[set].person != 0, origins[set].faces); });
  sets.resize(std::min(sets.size(), kMostSets));
  return sets;
}

}  // namespace

std::vector<Suggestion> suggest_merges(engine::Recognizer& recognizer, const std::string& who,
                                       std::size_t top) {
  using store::sqlite::Database;
  if (!recognizer.file().signature()) return {};
  const embed::Matching matching = recognizer.matching();
  std::vector<Subject> wanted;
  if (!who.empty())
    wanted = recognizer.file().fetch([&](Database& database) { return store::find_subjects(database, who); });
  store::StoredClusters stored(recognizer.file(), matching);
  const std::span<const Origin> origins = stored.origins();
  engine::Runtime& runtime = recognizer.models().runtime();
  const std::shared_ptr<compute::Workspace> workspace = runtime.cpu().acquire(runtime.threads());
  std::vector<search::LikelyPair> pairs;
  runtime.execute([&] {
    pairs =
        search::find_likely_pairs(stored.clusters(), sets_to_ask_for(origins, wanted), matching, *workspace);
  });

  return recognizer.file().fetch([&](Database& database) {
    std::vector<Suggestion> suggestions;
    std::set<std::pair<store::Id, store::Id>> seen;
    const auto rank = [](const Origin* origin) { return std::pair(origin->person != 0, origin->faces); };
    for (const auto& [set, other, similarity] : pairs) {
      if (suggestions.size() == top) break;
      const auto [lesser, greater] =
          std::minmax({&origins[other], &origins[set]}, [&](auto* a, auto* b) { return rank(a) < rank(b); });
      const Subject from = subject_of(*lesser);
      const Subject into = subject_of(*greater);
      if (is_listed(origins[other]) && seen.insert(std::minmax({from.number(), into.number()})).second)
        suggestions.push_back(
            {describe_subject(database, from), describe_subject(database, into), similarity});
    }
    return suggestions;
  });
}

}  // namespace mien::collection
