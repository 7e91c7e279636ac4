#include "gallery/photos.h"

#include <algorithm>
#include <bit>

#include "base/geometry.h"
#include "gallery/markers.h"
#include "gallery/rows.h"
#include "gallery/tags.h"

namespace mien::gallery {
namespace {

using sqlite::Database;
using sqlite::Statement;

constexpr float kSamePlace = 0.5F;  // Intersection over union.

#define MIEN_PHOTO_COLUMNS \
  "path, volume, size, modified, sidecar, search, digest, content, glance, width, height, error"

PhotoRecord photo_at(const Statement& row) {
  const auto text = [&](int column) { return std::string(row.text(column)); };
  const auto number = [&](int column) { return static_cast<int>(row.integer(column)); };
  return {text(0),    text(1),        {row.integer(2), row.integer(3)},
          text(4),    text(5),        text(6),
          text(7),    row.integer(8), number(9),
          number(10), text(11)};
}

Id photo_id(Database& database, std::string_view path) {
  return database.integer("SELECT id FROM photos WHERE path = ?", path);
}

/// `id` is 0 for a new photo.
Id write_photo(Database& database, Id id, const PhotoRecord& photo) {
  const Id added = database.insert(
      id == 0 ? "INSERT INTO photos (id, " MIEN_PHOTO_COLUMNS
                ") VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
              : "UPDATE photos SET (" MIEN_PHOTO_COLUMNS
                ") = (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13) WHERE id = ?1",
      id, photo.path, photo.volume, photo.stamp.size, photo.stamp.modified, photo.sidecar, photo.search,
      photo.digest, photo.content, photo.glance, Id{photo.width}, Id{photo.height}, photo.error);
  return id == 0 ? added : id;
}

void remember_corrections(Database& database, Id photo) {
  database.run(
      "REPLACE INTO past_faces SELECT photos.content, face, x, y, faces.width, faces.height, person, "
      "face_group, tag, old_tags "
      "FROM sightings JOIN faces ON faces.id = face JOIN photos ON photos.id = photo "
      "WHERE photo = ? AND (pinned OR person NOTNULL)",
      photo);
}

/// What was said of a face in a copy of a file, or in the file before it went.
struct Correction {
  Id face = 0;
  Box box;
  Id person = 0;
  Id group = 0;
  std::string tag;
  std::string old_tags;
};

/// It reads every face of every copy, so it is asked once for a photo.
std::vector<Correction> corrections_in(Database& database, std::string_view content) {
  std::vector<Correction> corrections;
  for (Statement row = database.query(
           "SELECT face, x, y, faces.width, faces.height, person, face_group, tag, old_tags, 0 AS is_past "
           "FROM photos JOIN sightings ON photo = photos.id JOIN faces ON faces.id = face "
           "WHERE photos.content = ?1 AND (pinned OR person NOTNULL) UNION ALL "
           "SELECT face, x, y, width, height, person, face_group, tag, old_tags, 1 FROM past_faces WHERE "
           "content = ?1 "
           "ORDER BY is_past, face DESC",
           content);
       row.step();) {
    corrections.push_back({row.integer(0), box_at(row, 1), row.integer(5), row.integer(6),
                           std::string(row.text(7)), std::string(row.text(8))});
  }
  return corrections;
}

void inherit(Database& database, std::vector<Correction>& corrections, Id face, std::string_view content,
             const Box& box) {
  const auto earlier = std::ranges::find_if(corrections, [&](const Correction& each) {
    return intersection_over_union(box, each.box) >= kSamePlace;
  });
  if (earlier == corrections.end()) return;
  database.run("UPDATE faces SET person = nullif(?, 0) WHERE id = ?", earlier->person, face);
  database.run(
      "UPDATE sightings SET pinned = 1, face_group = nullif(?, 0), tag = ?, old_tags = ? WHERE face = ?",
      earlier->group, earlier->tag, earlier->old_tags, face);
  database.run("INSERT INTO refusals SELECT ?, face_group, person FROM refusals WHERE face = ?", face,
               earlier->face);
  database.run("DELETE FROM past_faces WHERE content = ? AND face = ?", content, earlier->face);
  corrections.erase(earlier);
}

struct FormerFace {
  Id id = 0;
  Box box;
  std::vector<float> embedding;
};

std::vector<FormerFace> former_faces(Database& database, Id photo) {
  std::vector<FormerFace> faces;
  for (Statement row = database.query(
           "SELECT id, x, y, width, height, embedding FROM sightings JOIN faces ON id = face WHERE photo = ?",
           photo);
       row.step();) {
    faces.push_back({row.integer(0), box_at(row, 1)});
    embedding_at(row, 5, faces.back().id, read_dimensions(database), faces.back().embedding);
  }
  return faces;
}

/// Takes out the one that is this face, in a photo that may have been retouched, turned or cropped. If it now
/// looks different, as after a rotation search, it leaves any group that only its old looks put it into.
Id take_same_face(Database& database, std::vector<FormerFace>& former, const Face& face, bool same_file,
                  const describe::Matching& matching) {
  const float unmistakable = (1 + matching.pair_threshold) / 2;
  const auto similarity_to = [&](const FormerFace& other) {
    return compute::similarity(matching.metric, face.embedding.data(), other.embedding.data(),
                               static_cast<int>(face.embedding.size()));
  };
  const auto fit = [&](const FormerFace& other) {
    const float overlap = intersection_over_union(face.box, other.box);
    const float similarity = similarity_to(other);
    return (same_file && overlap >= kSamePlace) || similarity >= unmistakable ? 1 + similarity + overlap : 0;
  };
  const auto best = std::ranges::max_element(former, {}, fit);
  if (best == former.end() || fit(*best) == 0) return 0;
  const Id id = best->id;
  if (similarity_to(*best) < unmistakable) {
    database.run(
        "UPDATE sightings SET face_group = NULL WHERE face = ?1 AND NOT pinned AND "
        "(SELECT person ISNULL FROM faces WHERE id = ?1)",
        id);
  }
  former.erase(best);
  return id;
}

/// Whether a face was forgotten in what the file was before, if it has only been resized or retouched since.
bool was_marked(Database& database, const PhotoRecord& before, const PhotoRecord& now, const Box& box) {
  constexpr int kBitsOfARetouch = 10;
  if (std::popcount(static_cast<std::uint64_t>(before.glance ^ now.glance)) > kBitsOfARetouch) return false;
  const float scale = static_cast<float>(before.width) / static_cast<float>(now.width);
  return is_marked_face(database, before.content,
                        {scale * box.x, scale * box.y, scale * box.width, scale * box.height});
}

}  // namespace

std::vector<PhotoRecord> read_photos(Database& database) {
  std::vector<PhotoRecord> photos;
  for (Statement row = database.query("SELECT " MIEN_PHOTO_COLUMNS " FROM photos ORDER BY id"); row.step();)
    photos.push_back(photo_at(row));
  return photos;
}

std::optional<PhotoRecord> read_photo(Database& database, std::string_view path) {
  Statement row = database.query("SELECT " MIEN_PHOTO_COLUMNS " FROM photos WHERE path = ?", path);
  return row.step() ? std::optional(photo_at(row)) : std::nullopt;
}

#undef MIEN_PHOTO_COLUMNS

void store_photo(Database& database, const PhotoRecord& photo, std::span<const Sighting> sightings,
                 const describe::Matching& matching) {
  const std::optional<PhotoRecord> before = read_photo(database, photo.path);
  const bool same_file = before && before->content == photo.content;
  // Another process may have been quicker.
  if (same_file && before->digest == photo.digest && before->stamp == photo.stamp &&
      before->search == photo.search)
    return;
  Id id = photo_id(database, photo.path);
  std::vector<FormerFace> former = former_faces(database, id);
  if (before) remember_corrections(database, id);
  id = write_photo(database, id, photo);

  std::optional<std::vector<Correction>> corrections;
  for (const auto& [face, crop, tag] : sightings) {
    check_storable(database, face, photo.path);
    Id stored = take_same_face(database, former, face, same_file, matching);
    if (stored != 0) {
      update_face(database, stored, face, crop);
      database.run("DELETE FROM past_faces WHERE content = ? AND face = ?", photo.content, stored);
    } else if (is_marked_face(database, photo.content, face.box)) {
      continue;
    } else if (before && was_marked(database, *before, photo, face.box)) {
      mark_face(database, photo.content, face.box);
      continue;
    } else {
      stored = insert_face(database, face, crop);
      database.run("UPDATE sightings SET photo = ? WHERE face = ?", id, stored);
      if (!corrections) corrections = corrections_in(database, photo.content);
      inherit(database, *corrections, stored, photo.content, face.box);
    }
    if (tag) take_tag(database, stored, *tag);
  }
  for (const FormerFace& face : former) database.run("DELETE FROM faces WHERE id = ?", face.id);
}

void move_photo(Database& database, std::string_view path, const PhotoRecord& photo) {
  const Id id = photo_id(database, path);
  if (id != 0 && (path == photo.path || photo_id(database, photo.path) == 0))
    write_photo(database, id, photo);
}

void remove_photo(Database& database, std::string_view path) {
  const Id id = photo_id(database, path);
  remember_corrections(database, id);
  database.run("DELETE FROM faces WHERE id IN (SELECT face FROM sightings WHERE photo = ?)", id);
  database.run("DELETE FROM photos WHERE id = ?", id);
}

}  // namespace mien::gallery
