#include "gallery/names.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "gallery/markers.h"
#include "gallery/rows.h"

namespace mien::gallery {
namespace {

using sqlite::Database;

/// To the nearest of the faces that a user gave them. A cosine serves without knowing the embedder.
float cosine_to_person(Database& database, Id person, std::span<const float> embedding) {
  const auto dot = [](std::span<const float> a, std::span<const float> b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.F);
  };
  float best = -1;
  std::vector<float> other;
  for (sqlite::Statement row = database.query("SELECT id, embedding FROM faces WHERE person = ?", person);
       row.step();) {
    embedding_at(row, 1, row.integer(0), static_cast<int>(embedding.size()), other);
    best = std::max(best, dot(embedding, other) / std::sqrt(dot(embedding, embedding) * dot(other, other)));
  }
  return best;
}

}  // namespace

Id nearest_bearer(Database& database, std::string_view name, std::span<const float> embedding) {
  const std::vector<Id> bearers = database.integers("SELECT id FROM people WHERE name = ? ORDER BY id", name);
  if (bearers.size() < 2) return bearers.empty() ? 0 : bearers[0];
  return std::ranges::max(bearers, {},
                          [&](Id person) { return cosine_to_person(database, person, embedding); });
}

Id former_bearer(Database& database, std::string_view name, std::span<const float> embedding) {
  constexpr float kClearlyAlike = 0.45F;
  const Id person = database.integer("SELECT person FROM former_names WHERE name = ?", name);
  return person != 0 && cosine_to_person(database, person, embedding) >= kClearlyAlike ? person : 0;
}

bool is_tagged_as(Database& database, Id person, std::string_view name) {
  return database.integer("SELECT 1 FROM faces JOIN sightings ON face = id WHERE person = ? AND tag = ?",
                          person, hash_of_name(name)) != 0;
}

void drop_if_unused(Database& database, Id person) {
  if (database.integer(
          "SELECT ?1 IN (SELECT person FROM faces WHERE person = ?1 "
          "UNION ALL SELECT person FROM past_faces UNION ALL SELECT person FROM contacts "
          "UNION ALL SELECT person FROM face_groups JOIN sightings ON face_group = id WHERE person = ?1)",
          person) != 0) {
    return;
  }
  database.run("UPDATE face_groups SET person = NULL WHERE person = ?", person);
  database.run("DELETE FROM people WHERE id = ?", person);
}

}  // namespace mien::gallery
