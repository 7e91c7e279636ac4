#include "store/inheritance.h"

#include "base/geometry.h"
#include "store/format.h"
#include "store/groups.h"
#include "store/rows.h"

namespace mien::store {
namespace {

// A box that a user drew has a score of 1.
#define MIEN_DRAWN_ON "iif(score = 1, glance, NULL)"
#define MIEN_STORED_CORRECTIONS                                                                       \
  "SELECT coalesce(sightings.content, photos.content), "                                              \
  "face, x, y, faces.width, faces.height, person, face_group, tag, old_tags, " MIEN_DRAWN_ON          \
  " FROM "                                                                                            \
  "sightings JOIN faces ON faces.id = face JOIN photos ON photos.id = photo WHERE (pinned OR person " \
  "NOTNULL) "
#define MIEN_PAST_CORRECTIONS \
  "SELECT content, face, x, y, width, height, person, face_group, tag, old_tags FROM past_faces "

/// From the columns face, content, x, y, width, height and drawn_on.
KnownFace known_face_at(const Statement& row) {
  return {row.integer(0),
          row.text(1),
          box_at(row, 2),
          {},
          row.is_null(6) ? std::nullopt : std::optional(row.integer(6))};
}

void append_corrections(Statement row, std::vector<Correction>& corrections) {
  while (row.step()) {
    corrections.push_back({row.integer(1), row.text(0), box_at(row, 2), row.integer(6), row.integer(7),
                           row.text(8), row.text(9)});
  }
}

std::vector<Correction> stored_corrections(Database& database, Id photo) {
  std::vector<Correction> corrections;
  append_corrections(database.query(MIEN_STORED_CORRECTIONS "AND photo = ?", photo), corrections);
  return corrections;
}

void append_past_corrections(Database& database, std::string_view content,
                             std::vector<Correction>& corrections) {
  append_corrections(database.query(MIEN_PAST_CORRECTIONS "WHERE content = ? ORDER BY face DESC", content),
                     corrections);
}

}  // namespace

bool is_same_place(const Box& a, const Box& b) { return intersection_over_union(a, b) >= 0.5F; }

std::vector<Id> copies_of_face(Database& database, Id face) {
  return database.integers(
      "WITH own AS (SELECT coalesce(sightings.content, photos.content) AS picture, x, y, faces.width "
      "FROM sightings JOIN faces ON faces.id = face LEFT JOIN photos ON photos.id = photo WHERE face = ?1) "
      "SELECT ?1 UNION SELECT id FROM faces, own "
      "WHERE abs(faces.x - own.x) + abs(faces.y - own.y) < own.width / 4 "
      "AND id IN (SELECT face FROM sightings, own WHERE content = picture UNION "
      "SELECT face FROM own JOIN photos ON photos.content = picture JOIN sightings ON photo = photos.id)",
      face);
}

void remember_corrections(Database& database, Id photo) {
  const std::vector<Correction> newer = stored_corrections(database, photo);
  if (newer.empty()) return;
  // Only the last word on a place is kept, however many copies of the photo have gone.
  std::vector<Correction> older;
  append_past_corrections(database, newer[0].content, older);
  for (const Correction& old : older) {
    if (std::ranges::any_of(newer, [&](const Correction& each) { return is_same_place(each.box, old.box); }))
      database.run("DELETE FROM past_faces WHERE content = ? AND face = ?", old.content, old.face);
  }
  database.run("REPLACE INTO past_faces " MIEN_STORED_CORRECTIONS "AND photo = ?", photo);
}

std::vector<Correction> corrections_for(Database& database, const PhotoRecord& photo) {
  // Each copy inherits from those before it, so a few stand for any number. Reading them all would make the
  // work quadratic in the copies.
  constexpr Id kCopies = 4;
  std::vector<Correction> corrections;
  for (Statement copy = database.query("SELECT * FROM (SELECT id, glance FROM photos WHERE content = ?1 AND "
                                       "path != ?2 ORDER BY id DESC LIMIT ?3) UNION "
                                       "SELECT * FROM (SELECT id, glance FROM photos WHERE content = ?1 AND "
                                       "path != ?2 ORDER BY id LIMIT ?3) ORDER BY id DESC",
                                       photo.content, photo.path, kCopies);
       copy.step();) {
    if (look_alike(copy.integer(1), photo.dhash))
      std::ranges::move(stored_corrections(database, copy.integer(0)), std::back_inserter(corrections));
  }
  append_past_corrections(database, photo.content, corrections);
  return corrections;
}

std::vector<Correction> corrections_for_frame(Database& database, std::string_view content) {
  std::vector<Correction> corrections;
  append_corrections(database.query(MIEN_STORED_CORRECTIONS "AND sightings.content = ?", content),
                     corrections);
  append_past_corrections(database, content, corrections);
  return corrections;
}

std::optional<Correction> correction_of(Database& database, Id face, std::string_view content) {
  std::vector<Correction> found;
  append_corrections(database.query(MIEN_STORED_CORRECTIONS "AND face = ?", face), found);
  append_corrections(database.query(MIEN_PAST_CORRECTIONS "WHERE content = ? AND face = ?", content, face),
                     found);
  return found.empty() ? std::nullopt : std::optional(found[0]);
}

#undef MIEN_STORED_CORRECTIONS
#undef MIEN_PAST_CORRECTIONS

void inherit(Database& database, Id face, const PhotoRecord& photo, const Correction& correction) {
  database.run("UPDATE faces SET person = nullif(?, 0) WHERE id = ?", correction.person, face);
  database.run(
      "UPDATE sightings SET pinned = 1, face_group = nullif(?, 0), tag = ?, old_tags = ? WHERE face = ?",
      latest_group(database, correction.group), correction.tag, correction.old_tags, face);
  database.run("INSERT INTO refusals SELECT ?, face_group, person FROM refusals WHERE face = ?", face,
               correction.face);
  database.run("DELETE FROM past_faces WHERE content = ? AND face = ?", photo.content, correction.face);
}

std::vector<KnownFace> read_known_faces(Database& database, std::string_view path) {
  std::vector<KnownFace> faces;
  for (Statement row =
           database.query("SELECT face, photos.content, x, y, faces.width, faces.height, " MIEN_DRAWN_ON
                          ", embedding FROM photos "
                          "JOIN sightings ON photo = photos.id JOIN faces ON faces.id = face WHERE path = ?",
                          path);
       row.step();) {
    if (!is_known(database, row.integer(0))) continue;
    KnownFace& face = faces.emplace_back(known_face_at(row));
    embedding_at(row, 7, face.id, read_dimensions(database), face.embedding);
  }
  return faces;
}

std::vector<KnownFace> read_past_faces(Database& database) {
  std::vector<KnownFace> faces;
  for (Statement row =
           database.query(format_version(database) < 3
                              ? "SELECT face, content, x, y, width, height, NULL FROM past_faces"
                              : "SELECT face, content, x, y, width, height, drawn_on FROM past_faces");
       row.step();)
    faces.push_back(known_face_at(row));
  return faces;
}

bool is_known(Database& database, Id face) {
  return database.integer(
             "SELECT pinned OR faces.person NOTNULL OR face_groups.person NOTNULL FROM sightings "
             "JOIN faces ON faces.id = face LEFT JOIN face_groups ON face_groups.id = face_group WHERE face "
             "= ?",
             face) != 0;
}

std::vector<std::string> photos_lacking_known_faces(Database& database) {
  std::vector<std::string> paths;
  for (Statement row = database.query(
           "SELECT DISTINCT path FROM past_faces AS past CROSS JOIN photos USING (content) WHERE search != "
           "'' AND NOT EXISTS "
           "(SELECT 1 FROM sightings JOIN faces ON faces.id = sightings.face WHERE photo = photos.id AND "
           "abs(faces.x - past.x) + abs(faces.y - past.y) < past.width / 2)");
       row.step();) {
    paths.emplace_back(row.text(0));
  }
  return paths;
}

#undef MIEN_DRAWN_ON

}  // namespace mien::store
