#include "store/cluster_writer.h"

#include <algorithm>
#include <tuple>

#include "store/groups.h"
#include "store/rows.h"

namespace mien::store {
namespace {

bool is_as_read(Database& database, const StoredClusters::Origin& origin) {
  if (origin.face != 0) {
    return database.integer(
               "SELECT face_group ISNULL AND coalesce(person, 0) = ? FROM sightings CROSS JOIN faces ON id = "
               "face WHERE face = ?",
               origin.person, origin.face) != 0;
  }
  if (database.integer(
          "SELECT successor ISNULL AND coalesce(person, (SELECT id FROM hidden WHERE id = ?1), 0) "
          "= ?2 AND (SELECT count(*) FROM group_refusals WHERE face_group = ?1) = ?3 "
          "FROM face_groups WHERE id = ?1",
          origin.group, origin.person, Id{origin.refused_names}) == 0)
    return false;
  return origin.is_rejected ||
         database.integer(
             "SELECT count(*) = ? AND coalesce(sum(face % ?), 0) = ? FROM sightings WHERE face_group = ?",
             Id{origin.faces}, StoredClusters::kChecksumModulus, origin.checksum, origin.group) != 0;
}

}  // namespace

ClusterWriter::ClusterWriter(StoredClusters& stored)
    : clusters_(stored.clusters()), origins_(stored.origins()), revision_(stored.revision()) {
  std::vector<Id> sizes(origins_.size());
  for (int set = 0; set < clusters_.count(); ++set) {
    roots_.push_back(clusters_.root(set));
    sizes[roots_[set]] += origins_[set].faces;
  }
  for (int set = 0; set < clusters_.count(); ++set) {
    const Origin& origin = origins_[set];
    if (!origin.is_settled || sizes[roots_[set]] != (origin.has_mean ? origin.faces : 0))
      changed_.push_back(set);
  }
  // New groups are numbered from the largest down.
  std::ranges::sort(changed_, {}, [&](int set) { return std::tuple(-sizes[roots_[set]], roots_[set], set); });
}

bool ClusterWriter::write_some(Database& database) {
  // Each transaction rewrites pages from all over the file, so there must not be too many.
  constexpr std::size_t kFewestSets = 1'000;
  constexpr std::size_t kMostTransactions = 100;
  // Groups that were made meanwhile have not been compared with these.
  if (StoredClusters::Revision::read(database) != revision_) {
    has_skipped_ = true;
    return false;
  }
  database.run("REPLACE INTO meta VALUES ('groupings', ?)", ++revision_.groupings);
  database.run("UPDATE face_groups SET settled = 1 WHERE NOT settled AND successor NOTNULL");
  const std::size_t end =
      std::min(written_ + std::max(kFewestSets, changed_.size() / kMostTransactions), changed_.size());
  while (written_ < end) {
    const std::span rest = std::span(changed_).subspan(written_);
    const auto next = std::ranges::find_if(rest, [&](int set) { return roots_[set] != roots_[rest[0]]; });
    const std::span<const int> sets(rest.begin(), next);
    written_ += sets.size();
    if (std::ranges::all_of(sets, [&](int set) { return is_as_read(database, origins_[set]); })) {
      write_cluster(database, sets);
      continue;
    }
    has_skipped_ = true;
    // The change may be another program's, which leaves stale means.
    for (const int set : sets)
      database.run("DELETE FROM group_means WHERE face_group = ?", origins_[set].group);
  }
  return written_ < changed_.size();
}

void ClusterWriter::write_cluster(Database& database, std::span<const int> sets) {
  const int root = roots_[sets[0]];
  const search::Clusters::Traits& traits = clusters_.traits(root);
  // Of the groups that were joined, a named one keeps its number, or else the largest.
  const Origin& heir = origins_[*std::ranges::max_element(sets, {}, [&](int set) {
    return std::tuple(origins_[set].group != 0, origins_[set].person != 0, origins_[set].faces);
  })];
  const Id group = heir.group != 0 ? heir.group : add_group(database, traits.person, true);
  if (heir.group != 0 && heir.person != traits.person)
    database.run("UPDATE face_groups SET person = ? WHERE id = ?", traits.person, group);
  if (heir.group != 0 && !heir.is_settled)
    database.run("UPDATE face_groups SET settled = 1 WHERE id = ?", group);
  Id members = 0;
  Id checksum = 0;
  for (const int set : sets) {
    const Origin& origin = origins_[set];
    members += origin.faces;
    checksum += origin.checksum;
    if (origin.face != 0)
      database.run("UPDATE sightings SET face_group = ? WHERE face = ?", group, origin.face);
    if (origin.group != 0 && origin.group != group) move_group(database, origin.group, group);
  }
  if (members == 0) return;
  const std::vector<float> mean(clusters_.mean(root), clusters_.mean(root) + clusters_.dimensions());
  database.run("REPLACE INTO group_means VALUES (?, ?, ?, ?, ?, ?)", group, members, checksum,
               Id{traits.faces}, double{traits.quality}, blob_of(mean));
}

}  // namespace mien::store
