#include "store/listing.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>
#include <unordered_map>

#include "classify/pose.h"
#include "store/enrollment.h"
#include "store/rows.h"

namespace mien::store {
namespace {

using sqlite::Database;
using sqlite::Statement;

std::map<Id, Someone> read_named(Database& database) {
  std::map<Id, Someone> people;
  Statement row = database.query("SELECT id, name, uid, email FROM people LEFT JOIN contacts ON person = id");
  while (row.step()) {
    people[row.integer(0)] = {std::string(row.text(1)), row.integer(0), std::string(row.text(2)),
                              std::string(row.text(3))};
  }
  return people;
}

bool is_selected(const Selection& selection, Id person, Id group) {
  return selection.subjects.empty() || std::ranges::any_of(selection.subjects, [&](const Subject& subject) {
           return subject.group != 0 ? subject.group == group : subject.person == person;
         });
}

/// `picture` begins with the size, as in "640x480 ".
ListedPhoto portrait_of(std::string_view source, std::string_view picture, Face face) {
  ListedPhoto portrait{std::string(source), {.faces = {std::move(face)}}};
  char times = 0;
  std::istringstream(std::string(picture)) >> portrait.photo.width >> times >> portrait.photo.height;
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

}  // namespace

std::vector<ListedPhoto> list_photos(Database& database, const Selection& selection) {
  std::vector<ListedPhoto> photos;
  std::unordered_map<Id, std::size_t> places;
  for (Statement row = database.query("SELECT id, path, width, height FROM photos WHERE error = ''");
       row.step();) {
    places[row.integer(0)] = photos.size();
    photos.push_back(
        {std::string(row.text(1)),
         {.width = static_cast<int>(row.integer(2)), .height = static_cast<int>(row.integer(3))}});
  }
  const std::map<Id, Someone> people = read_named(database);
  const int dimensions = read_dimensions(database);
  std::vector<ListedPhoto> portraits;
  Statement row = database.query(
      "SELECT faces.id, face_group, coalesce(faces.person, face_groups.person), x, y, width, height, score, "
      "landmarks, coalesce(quality, 1), photo, source, picture, embedding FROM faces "
      "LEFT JOIN sightings ON face = faces.id LEFT JOIN face_groups ON face_groups.id = face_group ORDER BY "
      "faces.id");
  while (row.step()) {
    if (!is_selected(selection, row.integer(2), row.integer(1))) continue;
    Face face{.box = box_at(row, 3),
              .score = row.real(7),
              .landmarks = landmarks_at(row, 8),
              .quality = row.real(9),
              .id = row.integer(0),
              .group = row.integer(1)};
    face.pose = classify::estimate_pose(face.landmarks);
    if (const auto owner = people.find(row.integer(2)); owner != people.end())
      face.identity = {owner->second.name, owner->first, 1, owner->second.uid, owner->second.email};
    if (selection.filter) {
      embedding_at(row, 13, face.id, dimensions, face.embedding);
      if (!selection.filter(face)) continue;
      face.embedding = std::vector<float>();
    }
    if (const auto place = places.find(row.integer(10)); place != places.end()) {
      photos[place->second].photo.faces.push_back(std::move(face));
    } else if (selection.portraits) {
      portraits.push_back(portrait_of(row.text(11), row.text(12), std::move(face)));
    }
  }
  if (!selection.subjects.empty() || selection.filter)
    std::erase_if(photos, [](const ListedPhoto& listed) { return listed.photo.faces.empty(); });
  add_portraits(photos, std::move(portraits));
  std::ranges::stable_sort(photos, {}, &ListedPhoto::file);
  for (auto& [file, photo] : photos) std::ranges::stable_sort(photo.faces, std::greater(), &Face::score);
  return photos;
}

std::vector<Someone> list_people(Database& database) {
  std::map<Id, Someone> named = read_named(database);
  std::map<std::pair<Id, Id>, std::size_t> counts;  // By group and person.
  for (const auto& [file, photo] : list_photos(database, {})) {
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
