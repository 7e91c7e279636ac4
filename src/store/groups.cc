#include "store/groups.h"

#include "store/sqlite.h"

namespace mien::store {

Id add_group(Database& database, Id person, bool is_clean) {
  // People and groups share one sequence, so that a number is never ambiguous.
  const Id last = database.integer("SELECT seq FROM sqlite_sequence WHERE name = 'people'");
  database.run(last == 0 ? "INSERT INTO sqlite_sequence VALUES ('people', ?)"
                         : "UPDATE sqlite_sequence SET seq = ? WHERE name = 'people'",
               last + 1);
  return database.insert("INSERT INTO face_groups (id, person, settled) VALUES (?, nullif(?, 0), ?)",
                         last + 1, person, Id{is_clean ? 1 : 0});
}

Id latest_group(Database& database, Id group) {
  // UNION ends a loop, which only a damaged file can hold.
  return database.integer(
      "WITH RECURSIVE line (id) AS (VALUES (?) UNION SELECT successor FROM face_groups JOIN line USING (id)) "
      "SELECT id FROM line JOIN face_groups USING (id) WHERE successor ISNULL",
      group);
}

void move_group(Database& database, Id from, Id into) {
  database.run("UPDATE sightings SET face_group = ? WHERE face_group = ?", into, from);
  database.run("UPDATE past_faces SET face_group = ? WHERE face_group = ?", into, from);
  database.run("UPDATE OR IGNORE group_refusals SET face_group = ? WHERE face_group = ?", into, from);
  database.run("DELETE FROM hidden WHERE id = ?", from);
  database.run("UPDATE face_groups SET successor = ?, person = NULL, settled = 1 WHERE id = ?", into, from);
}

Hidden read_hidden(Database& database) {
  Hidden hidden;
  for (Statement row = database.query("SELECT id, is_face FROM hidden"); row.step();)
    hidden[row.integer(0)] = row.integer(1) != 0;
  return hidden;
}

bool is_hidden(const Face& face, const Hidden& hidden) {
  return hidden.contains(face.group) || (face.identity && hidden.contains(face.identity->person));
}

bool needs_grouping(Database& database) {
  if (database.integer("SELECT 1 FROM photos") == 0) return false;
  return database.integer("SELECT 1 FROM sightings WHERE face_group ISNULL") != 0 ||
         database.integer("SELECT 1 FROM face_groups WHERE NOT settled") != 0;
}

}  // namespace mien::store
