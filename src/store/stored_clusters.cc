#include "store/stored_clusters.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "search/grouping.h"
#include "store/groups.h"
#include "store/rows.h"
#include "store/video_faces.h"

namespace mien::store {
namespace {

constexpr Id kRowsInAStep = 1000;
constexpr Id kMostMembers = 1 << 30;

/// The position of the origin whose `key` is `id`, or -1.
int find_origin(std::span<const StoredClusters::Origin> origins, Id StoredClusters::Origin::*key, Id id) {
  const auto found = std::ranges::lower_bound(origins, id, {}, key);
  return found != origins.end() && (*found).*key == id ? static_cast<int>(found - origins.begin()) : -1;
}

}  // namespace

StoredClusters::Revision StoredClusters::Revision::read(Database& database) {
  return {database.integer("SELECT value FROM meta WHERE key = 'groupings'"), embedding_revision(database)};
}

StoredClusters::StoredClusters(GalleryFile& file, const embed::Matching& matching)
    : file_(file), matching_(matching) {
  read_groups();
  int set = -1;
  Id last_face = 0;
  file_.read_in_turns([&](Database& database) {
    if (read_some_faces(database, set, last_face)) return true;
    last_face = 0;
    for (++set; set < groups_ && origins_[set].has_mean;) ++set;
    return set < groups_;
  });
  file_.read([&](Database& database) { read_refusals(database); });

  // A face that is alone may be the double of another in its photo, which must be known from the start.
  std::vector<Id> photos = std::move(photos_of_loose_faces_);
  for (set = 0; set < groups_; ++set) {
    if (!origins_[set].is_settled && clusters_.traits(set).faces == 1)
      std::ranges::copy(photos_of(set), std::back_inserter(photos));
  }
  read_photos(photos, [&](std::span<const int> sets) { search::share_photo(clusters_, sets, matching_); });
  clusters_.defer_rivals(groups_, [this](int group) {
    read_photos(photos_of(group), [&](std::span<const int> sets) { clusters_.keep_apart(sets); });
  });
}

void StoredClusters::read_groups() {
  Hidden hidden;
  file_.read([&](Database& database) {
    revision_ = Revision::read(database);
    by_yunet_ = read_signature(database).detector == "yunet";
    hidden = read_hidden(database);
    const std::size_t sets = database.integer(
        "SELECT (SELECT count(*) FROM face_groups) + (SELECT count(*) FROM sightings WHERE face_group "
        "ISNULL) "
        "+ (SELECT count(*) FROM refusals) + (SELECT count(*) FROM group_refusals)");
    clusters_ = search::Clusters(std::max(read_dimensions(database), 1), sets);
    origins_.reserve(sets);
  });
  std::vector<float> mean;
  file_.read_in_turns([&](Database& database) {
    const int before = groups_;
    for (Statement row = database.query(
             "SELECT id, person, settled, members, checksum, counted, quality, mean FROM face_groups LEFT "
             "JOIN "
             "group_means ON face_group = id WHERE id > ? AND successor ISNULL ORDER BY id LIMIT ?",
             groups_ == 0 ? 0 : origins_.back().group, kRowsInAStep);
         row.step(); ++groups_) {
      Origin origin{.group = row.integer(0), .person = row.integer(1), .is_settled = row.integer(2) != 0};
      const auto mark = hidden.find(origin.group);
      origin.is_hidden = mark != hidden.end() || hidden.contains(origin.person);
      origin.is_rejected = mark != hidden.end() && !mark->second;
      if (mark != hidden.end() && origin.person == 0) origin.person = origin.group;
      // A damaged mean is computed again.
      origin.has_mean = !origin.is_rejected && row.integer(5) > 0 && row.integer(5) <= row.integer(3) &&
                        row.integer(3) <= kMostMembers && row.real(6) >= 0 && row.real(6) <= 1 &&
                        try_embedding_at(row, 7, clusters_.dimensions(), mean);
      if (origin.has_mean) {
        origin.faces = static_cast<int>(row.integer(3));
        origin.checksum = row.integer(4);
      }
      const int set = add(origin);
      if (origin.has_mean) clusters_.add_faces(set, mean, static_cast<int>(row.integer(5)), row.real(6));
    }
    return groups_ > before;
  });
}

bool StoredClusters::read_some_faces(Database& database, int set, Id& last_face) {
  if (set >= 0 && origins_[set].is_rejected) return false;
  Face found;
  Id count = 0;
  for (Statement row = database.query("SELECT face, photo, person, quality, score, embedding FROM sightings "
                                      "CROSS JOIN faces ON id = face "
                                      "WHERE face_group IS nullif(?, 0) AND face > ? ORDER BY face LIMIT ?",
                                      set < 0 ? 0 : origins_[set].group, last_face, kRowsInAStep);
       row.step(); ++count) {
    last_face = row.integer(0);
    found.quality = row.real(3);
    found.score = row.real(4);
    if (count == 0 && read_dimensions(database) != clusters_.dimensions())
      fail(kConflict, "the gallery has just been moved to another embedder");
    embedding_at(row, 5, last_face, clusters_.dimensions(), found.embedding);
    const int own = set < 0 ? add({.face = last_face, .person = row.integer(2)}) : set;
    ++origins_[own].faces;
    origins_[own].checksum += last_face % kChecksumModulus;
    search::add_found_face(clusters_, own, found, matching_, by_yunet_);
    if (set >= 0) continue;
    ++loose_faces_;
    if (!row.is_null(1)) photos_of_loose_faces_.push_back(row.integer(1));
  }
  return count == kRowsInAStep;
}

void StoredClusters::read_refusals(Database& database) {
  // A set with no faces stands for a person.
  const auto keep_from = [&](int set, Id person) {
    clusters_.keep_apart(std::array{set, add({.person = person, .is_settled = true})});
  };
  for (Statement row = database.query("SELECT face, sightings.face_group, refusals.face_group, person FROM "
                                      "refusals CROSS JOIN sightings USING (face)");
       row.step();) {
    const int own = set_of_face(row.integer(0), row.integer(1));
    if (own < 0) continue;
    if (const int left = set_of_group(latest_group(database, row.integer(2))); left >= 0)
      clusters_.keep_apart(std::array{own, left});
    if (!row.is_null(3)) keep_from(own, row.integer(3));
  }
  for (Statement row = database.query("SELECT face_group, person FROM group_refusals"); row.step();) {
    const int set = set_of_group(row.integer(0));
    if (set < 0) continue;
    ++origins_[set].refused_names;
    keep_from(set, row.integer(1));
  }
}

void StoredClusters::read_photos(std::span<const Id> photos,
                                 const std::function<void(std::span<const int>)>& share) {
  std::vector<int> sets;
  file_.read_each(photos, [&](Database& database, Id photo) {
    if (!read_photos_.insert(photo).second) return;
    std::unordered_map<Id, int> appearances;
    sets.clear();
    for (Statement row =
             database.query("SELECT face, face_group, content ISNULL FROM sightings WHERE photo = ?", photo);
         row.step();) {
      const int set = set_of_face(row.integer(0), row.integer(1));
      if (set < 0) continue;
      // One person may appear many times in a video, whose faces have a content of their own.
      row.integer(2) != 0 ? sets.push_back(set) : void(appearances[row.integer(0)] = set);
    }
    std::ranges::sort(sets);
    share(sets);
    if (appearances.empty()) return;
    for (const auto& [one, other] : read_simultaneous_faces(database, photo)) {
      if (appearances.contains(one) && appearances.contains(other))
        share(std::array{appearances[one], appearances[other]});
    }
  });
}

std::vector<Id> StoredClusters::photos_of(int set) {
  return file_.fetch([&](Database& database) {
    return database.integers("SELECT photo FROM sightings WHERE face_group = ? AND photo NOTNULL",
                             origins_[set].group);
  });
}

int StoredClusters::add(const Origin& origin) {
  origins_.push_back(origin);
  return clusters_.add(origin.person, origin.is_settled);
}

int StoredClusters::set_of_group(Id group) const {
  return find_origin(origins().first(groups_), &Origin::group, group);
}

int StoredClusters::set_of_face(Id face, Id group) const {
  const int loose = find_origin(origins().subspan(groups_, loose_faces_), &Origin::face, face);
  if (loose >= 0) return groups_ + loose;
  const int set = set_of_group(group);
  return set >= 0 && !origins_[set].is_rejected ? set : -1;
}

}  // namespace mien::store
