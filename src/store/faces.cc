#include "store/faces.h"

#include "base/error.h"
#include "store/rows.h"

namespace mien::store {

std::size_t count_faces(Database& database) { return database.integer("SELECT count(*) FROM faces"); }

Face read_geometry(Database& database, Id face) {
  Statement row = database.query("SELECT x, y, width, height, landmarks FROM faces WHERE id = ?", face);
  if (!row.step()) fail(kNotFound, "there is no face {}", face);
  return {.box = box_at(row, 0), .landmarks = landmarks_at(row, 4)};
}

std::vector<std::uint8_t> read_crop(Database& database, Id face) {
  Statement row = database.query("SELECT image FROM crops WHERE face = ?", face);
  if (!row.step()) fail(kNotFound, "there is no face {}", face);
  const std::span<const std::uint8_t> bytes = row.blob(0);
  return {bytes.begin(), bytes.end()};
}

search::VectorIndex read_embeddings(Database& database) {
  search::VectorIndex index(read_dimensions(database));
  std::vector<float> embedding;
  for (Statement row = database.query("SELECT id, embedding FROM faces ORDER BY id"); row.step();) {
    embedding_at(row, 1, row.integer(0), index.dimensions(), embedding);
    if (index.ids().empty())
      index.reserve(count_faces(database));  // Now that a row has confirmed the dimensions.
    index.add(row.integer(0), embedding);
  }
  return index;
}

void read_embeddings(Database& database, std::span<const Id> faces, search::VectorIndex& index) {
  if (index.ids().empty()) index = search::VectorIndex(read_dimensions(database));
  std::vector<float> embedding;
  for (const Id face : faces) {
    Statement row = database.query("SELECT embedding FROM faces WHERE id = ?", face);
    if (!row.step()) fail(kNotFound, "there is no face {}", face);
    embedding_at(row, 0, face, index.dimensions(), embedding);
    index.add(face, embedding);
  }
}

void replace_embeddings(Database& database, std::span<const Face> faces) {
  database.run("DELETE FROM meta WHERE key = 'dimensions'");
  for (const Face& face : faces) {
    check_storable(database, face, fmt::format("face {}", face.id));
    database.run("UPDATE faces SET embedding = ? WHERE id = ?", blob_of(face.embedding), face.id);
  }
  raise_embedding_revision(database);
}

}  // namespace mien::store
