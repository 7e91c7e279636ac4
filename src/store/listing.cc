#include "store/listing.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <sstream>
#include <unordered_map>

#include "classify/pose.h"
#include "store/groups.h"
#include "store/rows.h"

namespace mien::store {
namespace {

/// `picture` begins with the size, as in "640x480 ".
ListedPhoto portrait_of(const std::string& source, const std::string& picture, Face face) {
  ListedPhoto portrait{source, {.faces = {std::move(face)}}};
  char times = 0;
  std::istringstream(picture) >> portrait.photo.width >> times >> portrait.photo.height;
  return portrait;
}

void add_portraits(std::vector<ListedPhoto>& photos, std::vector<ListedPhoto> portraits) {
  const auto key_of = [](const Photo& photo, const Face& face) {
    return std::tuple(face.group, photo.width, photo.height);
  };
  std::multimap<std::tuple<Id, int, int>, ListedPhoto> unseen;
  for (ListedPhoto& portrait : portraits) {
    const auto key = key_of(portrait.photo, portrait.photo.faces[0]);
    unseen.emplace(key, std::move(portrait));
  }
  for (const auto& [file, photo] : photos) {
    for (const Face& face : photo.faces) {
      for (auto [next, end] = unseen.equal_range(key_of(photo, face)); next != end;) {
        const Box& box = next->second.photo.faces[0].box;
        const float distance = std::abs(box.x - face.box.x) + std::abs(box.y - face.box.y) +
                               std::abs(box.width - face.box.width);
        next = distance < 1 ? unseen.erase(next) : std::next(next);
      }
    }
  }
  for (auto& [key, portrait] : unseen) photos.push_back(std::move(portrait));
}

#define MIEN_LISTED_FACES                                                                                  \
  "SELECT faces.id, face_group, x, y, faces.width, faces.height, score, landmarks, coalesce(quality, 1), " \
  "people.id, name, uid, email, photo, path, photos.width, photos.height, source, picture FROM faces "     \
  "LEFT JOIN sightings ON face = faces.id LEFT JOIN face_groups ON face_groups.id = face_group "           \
  "LEFT JOIN photos ON photos.id = photo LEFT JOIN people ON people.id = coalesce(faces.person, "          \
  "face_groups.person) "                                                                                   \
  "LEFT JOIN contacts ON contacts.person = people.id "

/// Gathers rows of MIEN_LISTED_FACES by photo.
class PhotoList {
 public:
  PhotoList(Database& database, const FaceFilter& filter)
      : database_(database),
        filter_(filter),
        hidden_(filter.with_hidden ? Hidden() : read_hidden(database)),
        has_attributes_(database.integer("SELECT 1 FROM attributes") != 0),
        has_scenes_(database.integer("SELECT 1 FROM scenes") != 0) {}

  /// From the four columns id, path, width and height.
  Photo& add_photo(const Statement& row, int column) {
    const auto [place, is_new] = places_.try_emplace(row.integer(column), photos_.size());
    if (is_new) {
      photos_.push_back({row.text(column + 1),
                         {.width = static_cast<int>(row.integer(column + 2)),
                          .height = static_cast<int>(row.integer(column + 3)),
                          .id = row.integer(column)}});
      if (Statement date = database_.query("SELECT taken FROM dates WHERE photo = ?", row.integer(column));
          date.step())
        photos_.back().photo.taken = date.text(0);
    }
    return photos_[place->second].photo;
  }

  void add_faces(Statement row) {
    while (row.step()) {
      Face face{.box = box_at(row, 2),
                .score = row.real(6),
                .landmarks = landmarks_at(row, 7),
                .quality = row.real(8),
                .id = row.integer(0),
                .group = row.integer(1)};
      face.pose = classify::estimate_pose(face.landmarks);
      if (!row.is_null(9)) face.identity = {row.text(10), row.integer(9), 1, row.text(11), row.text(12)};
      if (is_hidden(face, hidden_) || (filter_.is_wanted && !filter_.is_wanted(face))) continue;
      if (has_attributes_) add_attributes(face);
      if (has_scenes_) add_scene(face);
      if (row.is_null(14)) {
        portraits_.push_back(portrait_of(row.text(17), row.text(18), std::move(face)));
      } else {
        add_photo(row, 13).faces.push_back(std::move(face));
      }
    }
  }

  std::vector<ListedPhoto> finish(bool with_portraits) {
    if (with_portraits) add_portraits(photos_, std::move(portraits_));
    std::ranges::stable_sort(photos_, {}, &ListedPhoto::file);
    const auto rank = [](const Face& face) {
      return std::pair(face.scene ? face.scene->start : 0, -face.score);
    };
    for (auto& [file, photo] : photos_) std::ranges::stable_sort(photo.faces, {}, rank);
    return std::move(photos_);
  }

 private:
  void add_scene(Face& face) {
    if (Statement row = database_.query("SELECT start, stop, time FROM scenes WHERE face = ?", face.id);
        row.step())
      face.scene = {row.precise(0), row.precise(1), row.precise(2)};
  }

  void add_attributes(Face& face) {
    for (Statement row = database_.query("SELECT name, label, score FROM attributes WHERE face = ?", face.id);
         row.step();)
      face.attributes.push_back({row.text(0), row.text(1), row.real(2)});
  }

  Database& database_;
  const FaceFilter& filter_;
  Hidden hidden_;
  bool has_attributes_;
  bool has_scenes_;
  std::vector<ListedPhoto> photos_;
  std::unordered_map<Id, std::size_t> places_;
  std::vector<ListedPhoto> portraits_;
};

}  // namespace

std::vector<Id> find_faces(Database& database, std::span<const Subject> subjects, Id after, std::size_t limit,
                           bool with_hidden) {
  const Id most = limit == 0 ? -1 : static_cast<Id>(limit);
  if (subjects.empty() && (with_hidden || database.integer("SELECT 1 FROM hidden") == 0))
    return database.integers("SELECT id FROM faces WHERE id > ? ORDER BY id LIMIT ?", after, most);
  if (subjects.empty()) {
    return database.integers(
        "SELECT face FROM sightings JOIN faces ON faces.id = face LEFT JOIN face_groups ON face_groups.id = "
        "face_group "
        "WHERE face > ? AND NOT EXISTS (SELECT 1 FROM hidden WHERE hidden.id IN (face_group, faces.person, "
        "face_groups.person)) "
        "ORDER BY face LIMIT ?",
        after, most);
  }
  // Each part walks an index in order, and stops at the limit.
  std::set<Id> faces;
  const auto add = [&](const std::vector<Id>& more) { faces.insert(more.begin(), more.end()); };
  for (const auto [person, group] : subjects) {
    if (group != 0) {
      add(database.integers(
          "SELECT face FROM sightings WHERE face_group = ? AND face > ? ORDER BY face LIMIT ?", group, after,
          most));
      continue;
    }
    add(database.integers("SELECT id FROM faces WHERE person = ? AND id > ? ORDER BY id LIMIT ?", person,
                          after, most));
    for (const Id own : database.integers("SELECT id FROM face_groups WHERE person = ?", person)) {
      add(database.integers(
          "SELECT face FROM sightings CROSS JOIN faces ON id = face WHERE face_group = ?1 AND face > ?2 "
          "AND coalesce(person, ?4) = ?4 ORDER BY face LIMIT ?3",
          own, after, most, person));
    }
  }
  std::vector<Id> page(faces.begin(), faces.end());
  if (limit > 0 && page.size() > limit) page.resize(limit);
  return page;
}

std::vector<ListedPhoto> list_all_photos(Database& database, const FaceFilter& filter) {
  PhotoList list(database, filter);
  for (Statement row = database.query("SELECT id, path, width, height FROM photos WHERE error = ''");
       row.step();)
    list.add_photo(row, 0);
  list.add_faces(database.query(MIEN_LISTED_FACES "ORDER BY faces.id"));
  return list.finish(/*with_portraits=*/true);
}

std::vector<ListedPhoto> list_photos(Database& database, std::span<const Id> photos,
                                     const FaceFilter& filter) {
  PhotoList list(database, filter);
  for (const Id photo : photos) {
    if (Statement row =
            database.query("SELECT id, path, width, height FROM photos WHERE id = ? AND error = ''", photo);
        row.step())
      list.add_photo(row, 0);
    list.add_faces(database.query(
        MIEN_LISTED_FACES "WHERE faces.id IN (SELECT face FROM sightings WHERE photo = ?)", photo));
  }
  return list.finish(/*with_portraits=*/false);
}

std::vector<ListedPhoto> list_faces(Database& database, std::span<const Id> faces, const FaceFilter& filter) {
  PhotoList list(database, filter);
  for (const Id face : faces) list.add_faces(database.query(MIEN_LISTED_FACES "WHERE faces.id = ?", face));
  return list.finish(/*with_portraits=*/true);
}

#undef MIEN_LISTED_FACES

void add_embeddings(Database& database, std::span<ListedPhoto> photos) {
  const int dimensions = read_dimensions(database);
  for (auto& [file, photo] : photos) {
    for (Face& face : photo.faces) {
      if (Statement row = database.query("SELECT embedding FROM faces WHERE id = ?", face.id); row.step())
        embedding_at(row, 0, face.id, dimensions, face.embedding);
    }
    std::erase_if(photo.faces, [](const Face& face) { return face.embedding.empty(); });
  }
}

}  // namespace mien::store
