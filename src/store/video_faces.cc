#include "store/video_faces.h"

#include <algorithm>

#include "store/rows.h"
#include "store/tombstones.h"

namespace mien::store {
namespace {

std::vector<Face> faces_of_video(Database& database, Id video) {
  std::vector<Face> faces;
  for (Statement row = database.query("SELECT id, embedding, start, stop FROM sightings JOIN scenes USING "
                                      "(face) JOIN faces ON id = face WHERE photo = ?",
                                      video);
       row.step();) {
    Face& face =
        faces.emplace_back(Face{.id = row.integer(0), .scene = Scene{row.precise(2), row.precise(3)}});
    embedding_at(row, 1, face.id, read_dimensions(database), face.embedding);
  }
  return faces;
}

/// Removes the old appearance that `face` stands for from the list, and returns its id; or 0.
Id take_old_appearance(std::vector<Face>& old_faces, const Face& face, const embed::Matching& matching) {
  const auto fit = [&](const Face& old) {
    const Scene a = old.scene.value_or(Scene());
    const Scene b = face.scene.value_or(Scene());
    const bool coincides = a.start < b.end && b.start < a.end;
    if (resemblance(face, old.embedding, matching) <
        (coincides ? Resemblance::kSamePerson : Resemblance::kSameFace))
      return -INFINITY;
    return matching.similarity(face.embedding, old.embedding) + (coincides ? 1.F : 0.F);
  };
  const auto best = std::ranges::max_element(old_faces, {}, fit);
  if (best == old_faces.end() || fit(*best) == -INFINITY) return 0;
  const Id id = best->id;
  old_faces.erase(best);
  return id;
}

}  // namespace

bool reads_videos(Database& database) {
  return database.integer("SELECT 1 FROM meta WHERE key = 'videos'") != 0;
}

void start_reading_videos(Database& database) { database.run("REPLACE INTO meta VALUES ('videos', 1)"); }

void store_video(Database& database, const PhotoRecord& video, std::span<const DetectedFace> appearances,
                 const embed::Matching& matching) {
  const std::optional<PhotoRecord> before = read_photo(database, video.path);
  const bool is_same_video = before && before->content == video.content;
  if (before && !is_same_video) remember_corrections(database, photo_id(database, video.path));
  const Id id = write_photo(database, photo_id(database, video.path), video);
  std::vector<Face> old_faces = faces_of_video(database, id);
  for (const auto& [face, crop, tag, predecessor, pixels] : appearances) {
    check_storable(database, face, video.path);
    const Scene scene = face.scene.value_or(Scene());
    // Corrections and tombstones then find a place in a frame as they find one in a photo.
    const PhotoRecord frame = {.content = pixels};
    Id own = take_old_appearance(old_faces, face, matching);
    if (own != 0) {
      update_face(database, own, face, crop);
    } else {
      if (has_face_tombstone(database, frame.content, face.box)) continue;
      own = insert_face(database, face, crop);
      for (const Correction& correction : corrections_for_frame(database, frame.content)) {
        if (!is_same_place(correction.box, face.box)) continue;
        inherit(database, own, frame, correction);
        break;
      }
    }
    database.run("UPDATE sightings SET photo = ?, content = ? WHERE face = ?", id, frame.content, own);
    database.run("REPLACE INTO scenes VALUES (?, ?, ?, ?)", own, scene.start, scene.end, scene.time);
  }
  for (const Face& face : old_faces) {
    if (!is_same_video || !is_known(database, face.id))
      database.run("DELETE FROM faces WHERE id = ?", face.id);
  }
}

std::vector<std::pair<Id, Id>> read_simultaneous_faces(Database& database, Id video) {
  constexpr double kSlack = 0.3;  // Each end is a guess between two frames.
  std::vector<std::pair<Id, Id>> pairs;
  std::vector<std::pair<Id, double>> present;  // With their ends.
  for (Statement row = database.query("SELECT face, start, stop FROM sightings CROSS JOIN scenes USING "
                                      "(face) WHERE photo = ? ORDER BY start",
                                      video);
       row.step();) {
    std::erase_if(present, [&](const auto& other) { return other.second < row.precise(1) + kSlack; });
    for (const auto& [other, end] : present) pairs.emplace_back(other, row.integer(0));
    present.emplace_back(row.integer(0), row.precise(2));
  }
  return pairs;
}

}  // namespace mien::store
