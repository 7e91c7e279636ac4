#include "store/listing.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <sstream>
#include <unordered_map>

#include "classify/pose.h"
#include "store/rows.h"

namespace mien::store {
namespace {

std::map<Id, Someone> read_named(Database& database) {
  std::map<Id, Someone> people;
  Statement row = database.query("SELECT id, name, uid, email FROM people LEFT JOIN contacts ON person = id");
  while (row.step()) {
    people[row.integer(0)] = {row.text(1), row.integer(0), row.text(2), row.text(3)};
  }
  return people;
}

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
  /// From the four columns id, path, width and height.
  Photo& add_photo(const Statement& row, int column) {
    const auto [place, is_new] = places_.try_emplace(row.integer(column), photos_.size());
    if (is_new) {
      photos_.push_back({row.text(column + 1),
                         {.width = static_cast<int>(row.integer(column + 2)),
                          .height = static_cast<int>(row.integer(column + 3))}});
    }
    return photos_[place->second].photo;
  }

  void add_faces(Statement row, const std::function<bool(Face&)>& filter) {
    while (row.step()) {
      Face face{.box = box_at(row, 2),
                .score = row.real(6),
                .landmarks = landmarks_at(row, 7),
                .quality = row.real(8),
                .id = row.integer(0),
                .group = row.integer(1)};
      face.pose = classify::estimate_pose(face.landmarks);
      if (!row.is_null(9)) face.identity = {row.text(10), row.integer(9), 1, row.text(11), row.text(12)};
      if (filter && !filter(face)) continue;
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
    for (auto& [file, photo] : photos_) std::ranges::stable_sort(photo.faces, std::greater(), &Face::score);
    return std::move(photos_);
  }

 private:
  std::vector<ListedPhoto> photos_;
  std::unordered_map<Id, std::size_t> places_;
  std::vector<ListedPhoto> portraits_;
};

}  // namespace

std::vector<Id> find_faces(Database& database, std::span<const Subject> subjects, Id after,
                           std::size_t limit) {
  const Id most = limit == 0 ? -1 : static_cast<Id>(limit);
  if (subjects.empty())
    return database.integers("SELECT id FROM faces WHERE id > ? ORDER BY id LIMIT ?", after, most);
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

std::vector<ListedPhoto> list_photos(Database& database, bool with_portraits) {
  PhotoList list;
  for (Statement row = database.query("SELECT id, path, width, height FROM photos WHERE error = ''");
       row.step();)
    list.add_photo(row, 0);
  list.add_faces(database.query(MIEN_LISTED_FACES "ORDER BY faces.id"), {});
  return list.finish(with_portraits);
}

std::vector<ListedPhoto> list_faces(Database& database, std::span<const Id> faces,
                                    const std::function<bool(Face&)>& filter) {
  PhotoList list;
  for (const Id face : faces)
    list.add_faces(database.query(MIEN_LISTED_FACES "WHERE faces.id = ?", face), filter);
  return list.finish(/*with_portraits=*/true);
}

#undef MIEN_LISTED_FACES

std::vector<Someone> list_people(Database& database) {
  std::map<Id, Someone> named = read_named(database);
  std::map<std::pair<Id, Id>, std::size_t> counts;  // By group and person.
  for (const auto& [file, photo] : list_photos(database)) {
    for (const Face& face : photo.faces) ++counts[{face.group, face.identity ? face.identity->person : 0}];
  }
  std::vector<std::pair<std::pair<Id, Id>, std::size_t>> groups(counts.begin(), counts.end());
  std::ranges::stable_sort(groups, std::greater(), [](const auto& group) { return group.second; });
  std::vector<Someone> unnamed;
  for (const auto& [ids, faces] : groups) {
    const auto [group, person] = ids;
    if (group == 0 && person == 0) continue;
    Someone& someone = person != 0 ? named[person] : unnamed.emplace_back();
    if (group != 0) someone.groups.push_back(group);
    someone.faces += faces;
  }
  std::vector<Someone> people;
  for (auto& [id, someone] : named) people.push_back(std::move(someone));
  std::ranges::stable_sort(people, {}, &Someone::name);
  std::ranges::move(unnamed, std::back_inserter(people));
  return people;
}

Someone describe_subject(Database& database, Subject subject) {
  for (Someone& someone : list_people(database)) {
    if (subject.person != 0 ? someone.person == subject.person
                            : std::ranges::count(someone.groups, subject.group) > 0)
      return std::move(someone);
  }
  return {.groups = {subject.group}};
}

}  // namespace mien::store
