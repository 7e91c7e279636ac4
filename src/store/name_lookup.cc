#include "store/name_lookup.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/unicode.h"
#include "store/rows.h"
#include "store/tombstones.h"

namespace mien::store {
namespace {

/// To the nearest of the faces that a user gave them. A cosine serves without knowing the embedder.
float cosine_to_person(Database& database, Id person, std::span<const float> embedding) {
  const auto dot = [](std::span<const float> a, std::span<const float> b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.F);
  };
  float best = -1;
  std::vector<float> other;
  for (Statement row = database.query("SELECT id, embedding FROM faces WHERE person = ?", person);
       row.step();) {
    embedding_at(row, 1, row.integer(0), static_cast<int>(embedding.size()), other);
    best = std::max(best, dot(embedding, other) / std::sqrt(dot(embedding, embedding) * dot(other, other)));
  }
  return best;
}

/// Brings this connection's index of case-folded names up to date. It is a temporary table, since any SQLite
/// client must be able to write the gallery, and they cannot fold case. `version` is SQLite's count of
/// others' changes when a row was added.
void update_folded_names(Database& database) {
  database.run(
      "CREATE TEMP TABLE IF NOT EXISTS folded_names (person INTEGER PRIMARY KEY, folded TEXT, version "
      "INTEGER)");
  database.run("CREATE INDEX IF NOT EXISTS temp.folded_names_by_text ON folded_names (folded)");
  const std::int64_t version = data_version(database);
  if (database.integer("SELECT version FROM folded_names") != version)
    database.run("DELETE FROM folded_names");
  const Id last = database.integer("SELECT max(person) FROM folded_names");
  for (const auto& [id, name] : named_rows(database.query("SELECT id, name FROM people WHERE id > ?", last)))
    database.run("INSERT INTO folded_names VALUES (?, ?, ?)", id, case_folded(name), version);
}

}  // namespace

std::vector<Id> people_named(Database& database, std::string_view name, Spellings spellings) {
  std::vector<Id> exact = database.integers("SELECT id FROM people WHERE name = ? ORDER BY id", name);
  if (!exact.empty() && spellings == Spellings::kClosest) return exact;
  update_folded_names(database);
  return people_spelt(
      named_rows(database.query("SELECT id, name FROM folded_names JOIN people ON id = person "
                                "WHERE folded = ? ORDER BY id",
                                case_folded(name))),
      name, spellings);
}

Id person_formerly_named(Database& database, std::string_view name) {
  const std::vector<Id> found = people_spelt(
      named_rows(database.query("SELECT person, name FROM former_names")), name, Spellings::kClosest);
  return found.empty() ? 0 : found[0];
}

std::vector<NamedPerson> read_names(Database& database) {
  return named_rows(database.query("SELECT id, name FROM people ORDER BY id"));
}

std::string name_of_person(Database& database, Id person) {
  Statement row = database.query("SELECT name FROM people WHERE id = ?", person);
  return row.step() ? row.text(0) : "";
}

void set_name(Database& database, Id person, std::string_view name) {
  update_folded_names(database);
  database.run("UPDATE people SET name = ? WHERE id = ?", name, person);
  database.run("UPDATE folded_names SET folded = ? WHERE person = ?", case_folded(name), person);
}

Id nearest_namesake(Database& database, std::string_view name, std::span<const float> embedding) {
  const std::vector<Id> namesakes = people_named(database, name);
  if (namesakes.size() < 2) return namesakes.empty() ? 0 : namesakes[0];
  return std::ranges::max(namesakes, {},
                          [&](Id person) { return cosine_to_person(database, person, embedding); });
}

Id person_by_former_name(Database& database, std::string_view name, std::span<const float> embedding) {
  constexpr float kClearlyAlike = 0.45F;
  const Id person = person_formerly_named(database, name);
  return person != 0 && cosine_to_person(database, person, embedding) >= kClearlyAlike ? person : 0;
}

bool is_tagged_as(Database& database, Id person, std::string_view name) {
  return std::ranges::any_of(hashes_of_spellings(name), [&](const std::string& hash) {
    return database.integer("SELECT 1 FROM faces JOIN sightings ON face = id WHERE person = ? AND tag = ?",
                            person, hash) != 0;
  });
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

}  // namespace mien::store
