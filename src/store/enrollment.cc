#include "store/enrollment.h"

#include <algorithm>

#include "base/error.h"
#include "base/normalisation.h"
#include "store/format.h"
#include "store/name_lookup.h"
#include "store/rows.h"

namespace mien::store {
namespace {

using sqlite::Database;
using sqlite::Statement;

/// The person that a portrait shows, if the gallery has them. Namesakes differ in their UIDs, or else in
/// their addresses. A person who is in no address book yet is taken to be the first contact of that name.
Id find_enrolled_person(Database& database, std::string_view name, const Contact& contact) {
  if (const Id known =
          database.integer("SELECT person FROM contacts WHERE uid = ? AND uid != ''", contact.uid))
    return known;
  const std::vector<Id> namesakes = people_named(database, name);
  if (contact.empty()) return namesakes.empty() ? 0 : namesakes[0];
  for (const Id person : namesakes) {
    if (database.integer("SELECT 1 FROM contacts WHERE person = ?1 AND (uid = '' OR ?2 = '') AND email = ?3 "
                         "COLLATE NOCASE",
                         person, contact.uid, contact.email) != 0)
      return person;
  }
  const auto unlisted = std::ranges::find_if(namesakes, [&](Id person) {
    return database.integer("SELECT 1 FROM contacts WHERE person = ?", person) == 0;
  });
  return unlisted == namesakes.end() ? 0 : *unlisted;
}

StoredFace enroll_face(Database& database, const NewFace& entry) {
  const std::string name = checked_name(entry.name);
  check_storable(database, entry.face, entry.source);
  const Id enrolled = find_enrolled_person(database, name, entry.contact);
  // A folder or an address book may still have the name from before a rename or a merge.
  const Id meant = enrolled != 0 ? enrolled : person_by_former_name(database, name, entry.face.embedding);
  StoredFace stored{
      .id = database.integer("SELECT id FROM faces WHERE picture = ? AND person NOTNULL ORDER BY id",
                             entry.picture_digest)};
  stored.added = stored.id == 0;
  if (stored.added) {
    stored.person = meant != 0 ? meant : database.insert("INSERT INTO people (name) VALUES (?)", name);
    stored.id = insert_face(database, entry.face, entry.crop, entry.picture_digest, entry.source);
    database.run("UPDATE faces SET person = ? WHERE id = ?", stored.person, stored.id);
    database.run("UPDATE sightings SET content = nullif(?, '') WHERE face = ?", entry.content, stored.id);
  } else {
    stored.person = database.integer("SELECT person FROM faces WHERE id = ?", stored.id);
  }
  stored.name = name_of_person(database, stored.person);
  const bool is_enrolled_person = stored.person == enrolled || (stored.added && meant == 0);
  stored.clashes =
      !is_enrolled_person && stored.person != meant && case_folded(stored.name) != case_folded(name);
  if (!stored.clashes && !entry.contact.empty()) {
    database.run(
        "INSERT INTO contacts VALUES (?1, ?2, ?3) ON CONFLICT (person) DO UPDATE "
        "SET uid = iif(?2 = '', uid, ?2), email = ?3 WHERE ?4",
        stored.person, entry.contact.uid, entry.contact.email, Id{is_enrolled_person ? 1 : 0});
  }
  return stored;
}

std::vector<NamedPerson> read_people(Database& database) {
  std::vector<NamedPerson> people;
  Statement row =
      database.query("SELECT id, name FROM people WHERE id IN (SELECT person FROM faces) ORDER BY id");
  while (row.step()) people.push_back({row.integer(0), std::string(row.text(1))});
  return people;
}

EnrolledFaces read_contents(Database& database) {
  EnrolledFaces contents{.people = read_people(database), .dimensions = read_dimensions(database)};
  if (is_current(database)) contents.contacts = read_contacts(database);
  const std::size_t faces = database.integer("SELECT count(person) FROM faces");

  std::vector<float> embedding;
  Statement row = database.query("SELECT id, person, embedding FROM faces WHERE person NOTNULL ORDER BY id");
  while (row.step()) {
    const Id id = row.integer(0);
    const auto owner = std::ranges::lower_bound(contents.people, row.integer(1), {}, &NamedPerson::id);
    if (owner == contents.people.end() || owner->id != row.integer(1)) {
      fail("the gallery is damaged (face {} belongs to a person who is not there)", id);
    }
    embedding_at(row, 2, id, contents.dimensions, embedding);
    // Only now that a row has confirmed the dimensions.
    if (contents.owners.empty()) contents.embeddings.reserve(faces * embedding.size());
    contents.embeddings.insert(contents.embeddings.end(), embedding.begin(), embedding.end());
    contents.owners.push_back(static_cast<int>(owner - contents.people.begin()));
  }
  return contents;
}

}  // namespace

std::map<Id, Contact> read_contacts(Database& database) {
  std::map<Id, Contact> contacts;
  for (Statement row = database.query("SELECT person, uid, email FROM contacts"); row.step();)
    contacts[row.integer(0)] = {std::string(row.text(1)), std::string(row.text(2))};
  return contacts;
}

std::vector<StoredFace> EnrollmentStore::add(const ModelSignature& signature,
                                             std::span<const NewFace> faces) {
  std::vector<StoredFace> stored;
  if (faces.empty()) return stored;
  for (const NewFace& entry : faces) checked_name(entry.name);  // Before any file is made.
  file_.write(signature, [&](Database& database) {
    for (const NewFace& entry : faces) stored.push_back(enroll_face(database, entry));
  });
  const auto may_have_changed =
      std::ranges::any_of(stored, &StoredFace::added) ||
      std::ranges::any_of(faces, [](const NewFace& entry) { return !entry.contact.empty(); });
  if (may_have_changed) data_version_.reset();
  return stored;
}

std::shared_ptr<const EnrolledFaces> EnrollmentStore::contents() {
  file_.read_as_stored([&](Database& database) {
    const std::int64_t data_version = database.integer("PRAGMA data_version");
    if (data_version == data_version_) return;
    contents_ = std::make_shared<EnrolledFaces>(read_contents(database));
    data_version_ = data_version;
  });
  return contents_;
}

std::vector<std::uint8_t> EnrollmentStore::crop(Id id) {
  std::vector<std::uint8_t> image;
  file_.read_as_stored([&](Database& database) { image = read_crop(database, id); });
  return image;
}

}  // namespace mien::store
