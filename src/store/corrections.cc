#include "store/corrections.h"

#include "base/error.h"
#include "store/groups.h"
#include "store/history.h"
#include "store/inheritance.h"
#include "store/name_lookup.h"
#include "store/rows.h"
#include "store/tombstones.h"

namespace mien::store {
namespace {

/// Tags, folders and address books may go on using the name that a person is about to lose.
void keep_former_name(Database& database, Id person) {
  database.run("REPLACE INTO former_names SELECT name, id FROM people WHERE id = ?", person);
}

/// A face that was detached from the person stays out, unless the group has no other.
void give_group(Database& database, Subject group, Id person) {
  const std::vector<Id> refusers = database.integers(
      "SELECT DISTINCT face FROM sightings JOIN refusals USING (face) WHERE sightings.face_group = ? AND "
      "person = ?",
      group.group, person);
  const bool all_refuse =
      std::ssize(refusers) ==
      database.integer("SELECT count(*) FROM sightings WHERE face_group = ?", group.group);
  for (const Id face : refusers) {
    if (all_refuse) {
      database.run("DELETE FROM refusals WHERE face = ? AND person = ?", face, person);
    } else {
      database.run("UPDATE sightings SET face_group = ? WHERE face = ?",
                   add_group(database, group.person, false), face);
    }
  }
  database.run("DELETE FROM hidden WHERE id = ?", group.group);
  database.run("DELETE FROM group_refusals WHERE face_group = ? AND person = ?", group.group, person);
  database.run("UPDATE face_groups SET person = ? WHERE id = ?", person, group.group);
  database.run("UPDATE faces SET person = ? WHERE id IN (SELECT face FROM sightings WHERE face_group = ?)",
               person, group.group);
  database.run("UPDATE past_faces SET person = ? WHERE face_group = ?", person, group.group);
  if (group.person != 0) drop_if_unused(database, group.person);
}

void merge_people(Database& database, Id from, Id into) {
  if (from == into) return;
  database.run("DELETE FROM hidden WHERE id = ? AND ? NOT IN (SELECT id FROM hidden)", into, from);
  keep_former_name(database, from);
  for (const char* sql :
       {"UPDATE faces SET person = ? WHERE person = ?", "UPDATE face_groups SET person = ? WHERE person = ?",
        "UPDATE past_faces SET person = ? WHERE person = ?",
        "UPDATE refusals SET person = ? WHERE person = ?",
        "UPDATE OR IGNORE group_refusals SET person = ? WHERE person = ?",
        "UPDATE former_names SET person = ? WHERE person = ?",
        "UPDATE OR IGNORE contacts SET person = ? WHERE person = ?"}) {
    database.run(sql, into, from);
  }
  database.run("DELETE FROM people WHERE id = ?", from);
}

Id add_person(Database& database, std::string_view name) {
  return database.insert("INSERT INTO people (name) VALUES (?)", checked_name(name));
}

Subject merge_two(Database& database, Subject from, Subject into) {
  if (from.group == 0) {
    merge_people(database, from.person, into.person);
    return into;
  }
  if (into.person != 0) give_group(database, from, into.person);
  if (into.group == 0 || into.group == from.group) return {into.person, from.group};
  database.run("UPDATE sightings SET pinned = 1 WHERE face_group IN (?, ?)", from.group, into.group);
  move_group(database, from.group, into.group);
  return into;
}

/// The face does not return to what it leaves.
void put_face(Database& database, Id face, Subject into) {
  check_face(database, face);
  for (const Id copy : copies_of_face(database, face)) {
    database.run(
        "INSERT INTO refusals SELECT face, face_group, coalesce(faces.person, face_groups.person) "
        "FROM sightings JOIN faces ON faces.id = face LEFT JOIN face_groups ON face_groups.id = face_group "
        "WHERE face = ?",
        copy);
    database.run("DELETE FROM refusals WHERE face = ? AND (person = ? OR face_group = ?)", copy, into.person,
                 into.group);
    database.run("UPDATE faces SET person = nullif(?, 0) WHERE id = ?", into.person, copy);
    database.run("UPDATE sightings SET face_group = ?, pinned = 1 WHERE face = ?", into.group, copy);
  }
}

}  // namespace

Subject name_group(Database& database, Subject subject, std::string_view name) {
  const std::string checked = checked_name(name);
  const std::vector<Id> namesakes = people_named(database, checked);
  if (namesakes.empty() && subject.group == 0) return rename_person(database, subject, name);
  if (namesakes.size() > 1 && std::ranges::count(namesakes, subject.person) == 0)
    fail(kConflict, "{} people are named {}. Merge the group with one of them, by number.", namesakes.size(),
         checked);
  const Id person = namesakes.empty()       ? add_person(database, name)
                    : namesakes.size() == 1 ? namesakes[0]
                                            : subject.person;
  return merge_two(database, subject, {.person = person});
}

Subject rename_person(Database& database, Subject subject, std::string_view name) {
  if (subject.person == 0) return merge_two(database, subject, {.person = add_person(database, name)});
  keep_former_name(database, subject.person);
  set_name(database, subject.person, checked_name(name));
  return subject;
}

Subject merge_subjects(Database& database, std::span<const Subject> subjects) {
  const auto is_named = [](const Subject& subject) { return subject.person != 0; };
  const auto last_named = std::find_if(subjects.rbegin(), subjects.rend(), is_named);
  Subject into = last_named != subjects.rend() ? *last_named : subjects.back();
  for (Subject from : subjects) {
    // The merges so far may have changed it.
    if (from.group != 0) {
      from.group = latest_group(database, from.group);
      from.person = database.integer("SELECT person FROM face_groups WHERE id = ?", from.group);
    }
    const Subject merged = merge_two(database, from, into);
    if (into.group != 0) into = merged;
  }
  return into;
}

Id detach_face(Database& database, Id face) {
  const Id group = add_group(database, 0, false);
  put_face(database, face, {.group = group});
  return group;
}

Subject move_faces(Database& database, std::span<const Id> faces, std::string_view who) {
  const Subject into = subjects_of(database, who).empty() ? Subject{.person = add_person(database, who)}
                                                          : find_subject(database, who);
  // Faces that a user picks need not look alike, so each gets a group of its own.
  for (const Id face : faces)
    put_face(database, face,
             {into.person, into.group != 0 ? into.group : add_group(database, into.person, false)});
  return into;
}

std::vector<Id> unname_subject(Database& database, Subject subject) {
  const auto [person, group] = subject;
  if (person == 0) fail(kConflict, "group {} has no name", group);
  const std::vector<Id> loose = database.integers(
      "SELECT id FROM faces JOIN sightings ON face = id WHERE person = ? AND face_group ISNULL", person);
  if (group == 0 && !loose.empty()) {
    const Id gathered = add_group(database, person, false);
    for (const Id face : loose)
      database.run("UPDATE sightings SET face_group = ? WHERE face = ?", gathered, face);
  }
  std::vector<Id> groups = group != 0
                               ? std::vector{group}
                               : database.integers("SELECT id FROM face_groups WHERE person = ?", person);
  for (const Id own : groups) {
    database.run(
        "UPDATE faces SET person = NULL WHERE id IN (SELECT face FROM sightings WHERE face_group = ?)", own);
    database.run("UPDATE past_faces SET person = NULL WHERE face_group = ?", own);
    database.run("UPDATE face_groups SET person = NULL WHERE id = ?", own);
  }
  if (group != 0) {
    database.run("REPLACE INTO group_refusals VALUES (?, ?)", group, person);
    drop_if_unused(database, person);
  } else {
    database.run("UPDATE past_faces SET person = NULL WHERE person = ?", person);
    database.run("DELETE FROM people WHERE id = ?", person);
  }
  return groups;
}

void hide_subject(Database& database, Subject subject) {
  if (subject.person != 0 && subject.group != 0)
    fail(kConflict, "group {} belongs to {}. Hide that person, or unname the group first.", subject.group,
         name_of_person(database, subject.person));
  database.run("INSERT OR IGNORE INTO hidden VALUES (?, 1)", subject.number());
}

void unhide_subject(Database& database, Subject subject) {
  database.run("DELETE FROM hidden WHERE id IN (?, ?)", subject.person, subject.group);
}

void reject_face(Database& database, Id face) {
  const Id group = add_group(database, 0, true);
  put_face(database, face, {.group = group});
  database.run("INSERT INTO hidden VALUES (?, 0)", group);
}

void separate_subjects(Database& database, Subject subject, Subject other) {
  if (subject.person != 0 ? subject.person == other.person : subject.group == other.group)
    fail(kConflict, "{} and {} are one person; detach their faces instead", subject.number(), other.number());
  if (subject.person == 0 && other.person == 0) {
    // One face stands for its group, as when it is detached.
    return database.run(
        "INSERT INTO refusals SELECT face, ?, NULL FROM sightings WHERE face_group = ? LIMIT 1", other.group,
        subject.group);
  }
  if (other.person == 0) std::swap(subject, other);
  database.run("REPLACE INTO group_refusals SELECT id, ? FROM face_groups WHERE id = ? OR person = ?",
               other.person, subject.group, subject.person);
}

std::vector<NamedPerson> other_spellings(Database& database, Id person) {
  const std::string own = name_of_person(database, person);
  std::vector<NamedPerson> others;
  for (const Id other : people_named(database, own, Spellings::kAll)) {
    if (std::string name = name_of_person(database, other); name != own)
      others.push_back({other, std::move(name)});
  }
  return others;
}

std::int64_t forget_subject(Database& database, Subject subject) {
  const Id person = subject.person;
  const Id group = subject.group;
  if (group != 0 &&
      database.integer(
          "SELECT 1 FROM face_groups JOIN sightings ON face_group = id WHERE person = ? AND id != ?", person,
          group) != 0) {
    fail(kConflict, "group {} is only part of person {}. Give that number to forget them whole.", group,
         person);
  }
  if (person != 0) add_name_tombstone(database, name_of_person(database, person));
  // A name that was a mistake may be someone else's.
  for (Statement row = database.query("SELECT name FROM former_names WHERE person = ?", person);
       row.step();) {
    if (is_tagged_as(database, person, row.text(0))) add_name_tombstone(database, row.text(0));
  }
  const std::vector<Id> faces = database.integers(
      "SELECT id FROM faces WHERE person = ?1 UNION SELECT face FROM sightings "
      "WHERE face_group IN (SELECT id FROM face_groups WHERE person = ?1 OR id = ?2)",
      person, group);
  std::vector<Id> numbers =
      database.integers("SELECT id FROM face_groups WHERE person = ? OR id = ?", person, group);
  numbers.push_back(person);
  for (const Id number : numbers) database.run("DELETE FROM hidden WHERE id = ?", number);
  erase_steps(database, std::move(numbers), faces);
  for (const Id face : faces) {
    forget_face(database, face);
    database.run("DELETE FROM refusals WHERE face = ?", face);
  }
  for (Statement row = database.query(
           "DELETE FROM past_faces WHERE person = ?1 OR face_group IN "
           "(SELECT id FROM face_groups WHERE person = ?1 OR id = ?2) RETURNING content, x, y, width, height",
           person, group);
       row.step();) {
    add_face_tombstone(database, row.text(0), box_at(row, 1));
  }
  database.run("DELETE FROM face_groups WHERE person = ? OR id = ?", person, group);
  database.run("DELETE FROM people WHERE id = ?", person);
  return std::ssize(faces);
}

}  // namespace mien::store
