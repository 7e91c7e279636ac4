#include "store/roster.h"

#include <algorithm>
#include <unordered_map>

#include "base/error.h"
#include "store/corrections.h"
#include "store/history.h"
#include "store/name_lookup.h"
#include "store/rows.h"
#include "store/spelling.h"
#include "store/sqlite.h"

namespace mien::store {
namespace {

/// From the columns name, id, uid and email.
Match roster_entry_at(const Statement& row) {
  return {row.text(0), row.integer(1), 0, row.text(2), row.text(3)};
}

Match read_roster_entry(Database& database, Id person) {
  Statement row = database.query(
      "SELECT name, id, uid, email FROM people LEFT JOIN contacts ON person = id WHERE id = ?", person);
  return row.step() ? roster_entry_at(row) : Match();
}

std::vector<Id> enrolled_faces_of(Database& database, Id person) {
  return database.integers("SELECT id FROM faces WHERE person = ? AND picture != ''", person);
}

}  // namespace

std::vector<Match> read_roster(Database& database, const std::optional<std::string>& name) {
  std::vector<Match> people;
  if (name) {
    for (const Id person : people_named(database, checked_name(*name)))
      people.push_back(read_roster_entry(database, person));
    return people;
  }
  for (Statement row = database.query(
           "SELECT name, id, uid, email FROM people LEFT JOIN contacts ON person = id ORDER BY name, id");
       row.step();)
    people.push_back(roster_entry_at(row));
  return people;
}

Match add_to_roster(Database& database, std::string_view name) {
  const std::string checked = checked_name(name);
  if (!people_named(database, checked).empty()) fail(kConflict, "someone is named {} already", checked);
  return {checked, database.insert("INSERT INTO people (name) VALUES (?)", checked)};
}

std::vector<Face> list_enrolled(Database& database, const std::optional<std::string>& name) {
  std::unordered_map<Id, Match> people;
  for (const Match& person : read_roster(database, name)) people.emplace(person.person, person);
  std::vector<Face> faces;
  // The index on `picture` leads past the indexed faces, which are most of a large gallery.
  for (Statement row = database.query("SELECT id, person FROM faces WHERE picture > ''"); row.step();) {
    if (const auto owner = people.find(row.integer(1)); owner != people.end())
      faces.push_back({.identity = owner->second, .id = row.integer(0)});
  }
  std::ranges::sort(faces, {}, &Face::id);
  return faces;
}

std::optional<Face> read_enrolled(Database& database, Id face) {
  Statement row = database.query(
      "SELECT person, embedding, coalesce(quality, 1) FROM faces LEFT JOIN sightings ON face = id "
      "WHERE id = ? AND picture != '' AND person NOTNULL",
      face);
  if (!row.step()) return std::nullopt;
  Face found = {.quality = row.real(2), .identity = read_roster_entry(database, row.integer(0)), .id = face};
  embedding_at(row, 1, face, read_dimensions(database), found.embedding);
  return found;
}

std::vector<Face> erase_enrolled(Database& database, std::span<const Id> faces) {
  std::vector<Face> erased;
  std::vector<Id> ids;
  for (const Id face : faces) {
    const Id person = database.integer("SELECT person FROM faces WHERE id = ? AND picture != ''", face);
    if (person == 0) continue;
    erased.push_back({.identity = read_roster_entry(database, person), .id = face});
    ids.push_back(face);
    database.run("DELETE FROM refusals WHERE face = ?", face);
    database.run("DELETE FROM faces WHERE id = ?", face);
  }
  if (erased.empty()) return erased;
  erase_steps(database, {}, ids);
  request_vacuum_after_a_pause(database);
  return erased;
}

void erase_people(Database& database, std::span<const Match> people) {
  std::vector<Id> gone;
  std::vector<Id> faces;
  for (const Match& someone : people) {
    if (database.integer("SELECT 1 FROM people WHERE id = ?", someone.person) == 0) continue;
    gone.push_back(someone.person);
    for (const Id face : enrolled_faces_of(database, someone.person)) faces.push_back(face);
  }
  if (gone.empty()) return;
  erase_enrolled(database, faces);
  erase_steps(database, gone, {});
  for (const Id person : gone) {
    const bool is_hidden = database.integer("SELECT 1 FROM hidden WHERE id = ?", person) != 0;
    unhide_subject(database, {.person = person});
    for (const Id group : unname_subject(database, {.person = person})) {
      if (is_hidden) hide_subject(database, {.group = group});
    }
  }
  request_vacuum_after_a_pause(database);
}

}  // namespace mien::store
