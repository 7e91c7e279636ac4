#include "store/rows.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "base/error.h"

namespace mien::store {
namespace {

static_assert(std::endian::native == std::endian::little, "floats are stored as they lie in memory");
static_assert(sizeof(Point) == 2 * sizeof(float));

constexpr std::int64_t kMaxDimensions = 1 << 20;

bool all_finite(std::span<const float> values) {
  // A count has no early exit, so it runs on the vector unit.
  return std::ranges::count_if(values, [](float value) { return !std::isfinite(value); }) == 0;
}

void write_attributes(Database& database, Id id, const Face& face) {
  for (const auto& [name, label, score] : face.attributes)
    database.run("REPLACE INTO attributes VALUES (?, ?, ?, ?)", id, name, label, score);
}

}  // namespace

int read_dimensions(Database& database) {
  Statement row = database.query("SELECT value FROM meta WHERE key = 'dimensions'");
  if (!row.step()) {
    if (database.integer("SELECT id FROM faces") == 0) return 0;
    fail("the gallery is damaged (it does not record its dimensions)");
  }
  const std::int64_t dimensions = row.integer(0);
  if (dimensions < 1 || dimensions > kMaxDimensions)
    fail("the gallery is damaged (it records embeddings of {} values)", dimensions);
  return static_cast<int>(dimensions);
}

void check_storable(Database& database, const Face& face, std::string_view source) {
  const std::int64_t size = std::ssize(face.embedding);
  if (size < 1 || size > kMaxDimensions)
    fail("the embedding of {} has {} values, not from 1 to {}", source, size, kMaxDimensions);
  const std::array measures = {face.box.x,      face.box.y, face.box.width,
                               face.box.height, face.score, face.quality};
  if (!all_finite(face.embedding) || !all_finite(measures))
    fail("the face in {} has values that are not finite", source);
  database.run("INSERT OR IGNORE INTO meta VALUES ('dimensions', ?)", size);
  if (const int dimensions = read_dimensions(database); size != dimensions)
    fail("the embedding of {} has {} values, and the gallery's have {}", source, size, dimensions);
}

Id insert_face(Database& database, const Face& face, std::span<const std::uint8_t> crop,
               std::string_view picture, std::string_view source) {
  const Id id = database.insert(
      "INSERT INTO faces (picture, source, x, y, width, height, score, landmarks, embedding) "
      "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
      picture, source, face.box.x, face.box.y, face.box.width, face.box.height, face.score,
      blob_of(face.landmarks), blob_of(face.embedding));
  database.run("INSERT INTO crops (face, image) VALUES (?, ?)", id, crop);
  database.run("INSERT INTO sightings (face, quality) VALUES (?, ?)", id, face.quality);
  write_attributes(database, id, face);
  return id;
}

void update_face(Database& database, Id id, const Face& face, std::span<const std::uint8_t> crop) {
  database.run(
      "UPDATE faces SET (x, y, width, height, score, landmarks, embedding) = (?, ?, ?, ?, ?, ?, ?) WHERE id "
      "= ?",
      face.box.x, face.box.y, face.box.width, face.box.height, face.score, blob_of(face.landmarks),
      blob_of(face.embedding), id);
  // A detached face may still be in a reader's snapshot.
  if (database.integer("SELECT person NOTNULL OR id IN (SELECT face FROM refusals WHERE face = ?1) FROM "
                       "faces WHERE id = ?1",
                       id) != 0)
    raise_embedding_revision(database);
  database.run("UPDATE crops SET image = ? WHERE face = ?", crop, id);
  database.run("UPDATE sightings SET quality = ? WHERE face = ?", face.quality, id);
  write_attributes(database, id, face);
}

std::int64_t embedding_revision(Database& database) {
  return database.integer("SELECT value FROM meta WHERE key = 'revision'");
}

void raise_embedding_revision(Database& database) {
  database.run("INSERT INTO meta VALUES ('revision', 1) ON CONFLICT (key) DO UPDATE SET value = value + 1");
}

Box box_at(const Statement& row, int column) {
  return {row.real(column), row.real(column + 1), row.real(column + 2), row.real(column + 3)};
}

std::vector<Point> landmarks_at(const Statement& row, int column) {
  const std::span<const std::uint8_t> bytes = row.blob(column);
  std::vector<Point> landmarks(bytes.size() / sizeof(Point));
  if (!landmarks.empty()) std::memcpy(landmarks.data(), bytes.data(), landmarks.size() * sizeof(Point));
  return landmarks;
}

bool try_embedding_at(const Statement& row, int column, int dimensions, std::vector<float>& values) {
  const std::span<const std::uint8_t> bytes = row.blob(column);
  if (bytes.size() != dimensions * sizeof(float)) return false;
  values.resize(dimensions);
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return all_finite(values);
}

void embedding_at(const Statement& row, int column, Id face, int dimensions, std::vector<float>& values) {
  if (try_embedding_at(row, column, dimensions, values)) return;
  if (const std::size_t bytes = row.blob(column).size(); bytes != dimensions * sizeof(float)) {
    fail("the gallery is damaged (the embedding of face {} has {} bytes, not {})", face, bytes,
         dimensions * sizeof(float));
  }
  fail("the gallery is damaged (the embedding of face {} is not finite)", face);
}

std::vector<NamedPerson> named_rows(Statement row) {
  std::vector<NamedPerson> people;
  while (row.step()) people.push_back({row.integer(0), row.text(1)});
  return people;
}

}  // namespace mien::store
