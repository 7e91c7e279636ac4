// While a correction runs, temporary triggers copy each row that it changes into `history_rows`. Undoing
// replays those backwards. Indexing may have changed the gallery in between, so a row that has gone is passed
// over, and a face whose group no longer fits is left to the next grouping.

#include "store/history.h"

#include <array>
#include <set>

#include "base/error.h"
#include "base/unicode.h"
#include "store/groups.h"
#include "store/inheritance.h"
#include "store/name_lookup.h"
#include "store/sqlite.h"

namespace mien::store {
namespace {

/// How one table's rows are kept. `restore` and `remove` find the kept row as `h`.
struct LoggedTable {
  std::string_view name;
  std::string_view columns;   ///< Of `history_rows`.
  std::string_view values;    ///< {0} is OLD or NEW.
  std::string_view restore;   ///< For a row that existed.
  std::string_view remove;    ///< For a row that the step added; empty if that needs nothing.
  bool keeps_its_key = true;  ///< Otherwise an update counts as a deletion and an insertion.
};

constexpr std::array<LoggedTable, 10> kLoggedTables = {{
    {"faces", "face, person", "{0}.id, {0}.person",
     "UPDATE faces SET person = (SELECT stored_person FROM h) WHERE id = (SELECT face FROM h)",
     "DELETE FROM faces WHERE id = (SELECT face FROM h)"},
    {"sightings", "face, face_group, flag", "{0}.face, {0}.face_group, {0}.pinned",
     "UPDATE sightings SET (face_group, pinned) = (SELECT stored_group, flag FROM h) WHERE face = (SELECT "
     "face FROM h)",
     ""},
    {"past_faces", "face, face_group, person, text", "{0}.face, {0}.face_group, {0}.person, {0}.content",
     "UPDATE past_faces SET (face_group, person) = (SELECT stored_group, stored_person FROM h) WHERE "
     "(content, face) = (SELECT text, face FROM h)",
     ""},
    {"face_groups", "face_group, person, flag, successor", "{0}.id, {0}.person, {0}.settled, {0}.successor",
     "UPDATE face_groups SET (person, settled, successor) = (SELECT stored_person, flag, successor FROM h) "
     "WHERE id = (SELECT face_group FROM h)",
     ""},
    {"people", "person, text", "{0}.id, {0}.name",
     "INSERT INTO people SELECT person, text FROM h WHERE true ON CONFLICT DO UPDATE SET name = "
     "excluded.name",
     ""},
    {"contacts", "person, text, email", "{0}.person, {0}.uid, {0}.email",
     "REPLACE INTO contacts SELECT person, text, email FROM h WHERE stored_person",
     "DELETE FROM contacts WHERE person = (SELECT person FROM h)", false},
    {"former_names", "text, person", "{0}.name, {0}.person",
     "REPLACE INTO former_names SELECT text, person FROM h WHERE stored_person",
     "DELETE FROM former_names WHERE name = (SELECT text FROM h)"},
    {"refusals", "face, face_group, person", "{0}.face, {0}.face_group, {0}.person",
     "INSERT INTO refusals SELECT face, face_group, stored_person FROM h",
     "DELETE FROM refusals WHERE rowid = (SELECT refusals.rowid FROM h JOIN refusals USING (face) WHERE "
     "(refusals.face_group, refusals.person) IS (h.face_group, h.person))",
     false},
    {"group_refusals", "face_group, person", "{0}.face_group, {0}.person",
     "REPLACE INTO group_refusals SELECT face_group, person FROM h WHERE stored_person",
     "DELETE FROM group_refusals WHERE (face_group, person) = (SELECT face_group, person FROM h)", false},
    {"hidden", "face_group, flag", "{0}.id, {0}.is_face",
     "REPLACE INTO hidden SELECT face_group, flag FROM h",
     "DELETE FROM hidden WHERE id = (SELECT face_group FROM h)"},
}};

constexpr std::string_view kKeptRow =
    "WITH h AS (SELECT *, (SELECT id FROM people WHERE id = kept.person) AS stored_person, "
    "(SELECT id FROM face_groups WHERE id = kept.face_group) AS stored_group FROM history_rows AS kept WHERE "
    "id = ?) ";

std::string triggers_for(const LoggedTable& table, Id step) {
  const auto log = [&](std::string_view version) {
    return fmt::format("INSERT INTO history_rows (step, source, existed, {}) VALUES ({}, '{}', {}, {});",
                       table.columns, step, table.name, version == "OLD" ? 1 : 0,
                       fmt::format(fmt::runtime(table.values), version));
  };
  std::string on_update = log("OLD") + (table.keeps_its_key ? "" : log("NEW"));
  if (table.name == "faces") {
    // A later grouping may move the face, on the strength of its new name.
    on_update += fmt::format(
        "INSERT INTO history_rows (step, source, existed, face, face_group, flag) "
        "SELECT {}, 'sightings', 1, face, face_group, pinned FROM sightings WHERE face = OLD.id;",
        step);
  }
  return fmt::format(
      "CREATE TEMP TRIGGER {0}_insert AFTER INSERT ON main.{0} BEGIN {1} END;"
      "CREATE TEMP TRIGGER {0}_update AFTER UPDATE ON main.{0} BEGIN {2} END;"
      "CREATE TEMP TRIGGER {0}_delete AFTER DELETE ON main.{0} BEGIN {3} END;",
      table.name, log("NEW"), on_update, log("OLD"));
}

void replay_backwards(Database& database, Id step) {
  for (Statement row = database.query(
           "SELECT id, source, existed FROM history_rows WHERE step = ? ORDER BY id DESC", step);
       row.step();) {
    const auto* table = std::ranges::find(kLoggedTables, row.text(1), &LoggedTable::name);
    if (table == kLoggedTables.end()) fail("the gallery is damaged (its history names an unknown table)");
    const std::string_view statement = row.integer(2) != 0 ? table->restore : table->remove;
    if (!statement.empty()) database.run(fmt::format("{}{}", kKeptRow, statement).c_str(), row.integer(0));
  }
}

/// The faces that have inherited the step's result since, in copies of its photos, each with its original.
std::vector<std::pair<Id, Id>> find_heirs(Database& database, Id step) {
  const std::vector<Id> changed = database.integers(
      "SELECT DISTINCT face FROM history_rows JOIN sightings USING (face) WHERE step = ? AND source = "
      "'sightings' AND existed ORDER BY face",
      step);
  std::vector<std::pair<Id, Id>> heirs;
  for (const Id face : changed) {
    for (const Id copy : copies_of_face(database, face)) {
      if (copy > changed.back() && database.integer("SELECT pinned AND face_group IS (SELECT face_group FROM "
                                                    "sightings WHERE face = ?) FROM sightings WHERE face = ?",
                                                    face, copy) != 0)
        heirs.emplace_back(copy, face);
    }
  }
  return heirs;
}

void copy_corrections(Database& database, Id from, Id to) {
  database.run("UPDATE faces SET person = (SELECT person FROM faces WHERE id = ?) WHERE id = ?", from, to);
  database.run(
      "UPDATE sightings SET (face_group, pinned) = (SELECT face_group, pinned FROM sightings WHERE face = "
      "?1) "
      "WHERE face = ?2 AND EXISTS (SELECT 1 FROM sightings WHERE face = ?1)",
      from, to);
  database.run("DELETE FROM refusals WHERE face = ?", to);
  database.run("INSERT INTO refusals SELECT ?, face_group, person FROM refusals WHERE face = ?", to, from);
}

/// Faces may have joined the step's new groups since, and tags may have named its new people.
void remove_what_was_added(Database& database, Id step) {
  for (const Id group : database.integers(
           "SELECT face_group FROM history_rows WHERE step = ? AND source = 'face_groups' AND NOT existed",
           step)) {
    // What is still pinned there has come back from a file that had gone.
    const std::vector<Id> returned =
        database.integers("SELECT face FROM sightings WHERE face_group = ? AND pinned AND tag = ''", group);
    for (const Id face : returned) {
      database.run("UPDATE faces SET person = NULL WHERE id = ?", face);
      database.run("DELETE FROM refusals WHERE face = ?", face);
    }
    database.run("UPDATE sightings SET face_group = NULL, pinned = 0 WHERE face_group = ?", group);
    database.run("DELETE FROM past_faces WHERE face_group = ?", group);
    database.run("DELETE FROM face_groups WHERE id = ?", group);
  }
  for (const Id person : database.integers(
           "SELECT person FROM history_rows WHERE step = ? AND source = 'people' AND NOT existed", step))
    drop_if_unused(database, person);
}

/// Every face must again be in a current group, which has its person.
void mend_groups(Database& database, Id step) {
  for (const Id group : database.integers("SELECT DISTINCT face_group FROM history_rows WHERE step = ? AND "
                                          "source IN ('sightings', 'face_groups') AND face_group NOTNULL",
                                          step)) {
    const Id latest = latest_group(database, group);
    if (latest != group)
      database.run("UPDATE sightings SET face_group = nullif(?, 0) WHERE face_group = ?", latest, group);
    database.run(
        "UPDATE sightings SET face_group = NULL WHERE face_group = ?1 AND "
        "(SELECT person FROM faces WHERE id = face) != (SELECT coalesce(person, 0) FROM face_groups WHERE id "
        "= ?1)",
        latest);
  }
}

}  // namespace

void record_step(Database& database, std::string_view action, const std::function<Id()>& correction) {
  const Id step = database.insert("INSERT INTO history (action, subject) VALUES (?, 0)", action);
  database.run_script(
      "PRAGMA recursive_triggers = ON");  // So that a row which is replaced counts as deleted.
  for (const LoggedTable& table : kLoggedTables) database.run_script(triggers_for(table, step).c_str());
  const Id subject = correction();  // If it throws, the transaction's rollback drops the triggers.
  for (const LoggedTable& table : kLoggedTables) {
    database.run_script(
        fmt::format(
            "DROP TRIGGER temp.{0}_insert; DROP TRIGGER temp.{0}_update; DROP TRIGGER temp.{0}_delete",
            table.name)
            .c_str());
  }
  database.run("UPDATE history SET subject = ? WHERE id = ?", subject, step);
  database.run("DELETE FROM history WHERE id <= (SELECT id FROM history ORDER BY id DESC LIMIT 1 OFFSET ?)",
               Id{kMaxHistorySteps});
}

Subject subject_of_last_step(Database& database) {
  const Id number = database.integer("SELECT subject FROM history ORDER BY id DESC");
  const Id person = database.integer("SELECT id FROM people WHERE id = ?", number);
  return {person, person == 0 ? number : 0};
}

Id last_step(Database& database) { return database.integer("SELECT max(id) FROM history"); }

std::string undo_step(Database& database) {
  const Id step = last_step(database);
  if (step == 0) fail(kNotFound, "there is no correction to undo");
  const std::vector<std::pair<Id, Id>> heirs = find_heirs(database, step);
  replay_backwards(database, step);
  for (const auto& [heir, face] : heirs) copy_corrections(database, face, heir);
  remove_what_was_added(database, step);
  mend_groups(database, step);
  Statement row = database.query("DELETE FROM history WHERE id = ? RETURNING action", step);
  row.step();
  return row.text(0);
}

void erase_steps(Database& database, std::vector<Id> people_and_groups, std::span<const Id> faces) {
  std::set<Id> subjects(people_and_groups.begin(), people_and_groups.end());
  subjects.erase(0);
  const std::set<Id> erased_faces(faces.begin(), faces.end());
  // From the last step back, so that a merge is met before the steps about those whom it merged.
  for (const Id step : database.integers("SELECT id FROM history ORDER BY id DESC")) {
    bool is_concerned = subjects.contains(database.integer("SELECT subject FROM history WHERE id = ?", step));
    for (Statement row =
             database.query("SELECT face, face_group, person FROM history_rows WHERE step = ?", step);
         !is_concerned && row.step();) {
      is_concerned = erased_faces.contains(row.integer(0)) || subjects.contains(row.integer(1)) ||
                     subjects.contains(row.integer(2));
    }
    if (!is_concerned) continue;
    for (const Id gone : database.integers("SELECT person FROM history_rows WHERE step = ? AND source = "
                                           "'people' AND person NOT IN (SELECT id FROM people)",
                                           step))
      subjects.insert(gone);
    database.run("DELETE FROM history WHERE id = ?", step);
  }
}

std::vector<Id> people_only_in_history(Database& database, std::string_view name) {
  std::vector<Id> people;
  for (Statement row = database.query("SELECT person, text FROM history_rows WHERE source = 'people' AND "
                                      "person NOT IN (SELECT id FROM people)");
       row.step();) {
    if (case_folded(row.text(1)) == case_folded(name)) people.push_back(row.integer(0));
  }
  return people;
}

}  // namespace mien::store
