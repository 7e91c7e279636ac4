#pragma once

// The corrections that a user makes to a gallery. include/mien/collection.h describes each call.

#include <span>
#include <string_view>

#include "store/spelling.h"

namespace mien::store {

/// A person, a group, or a group and its person.
struct Subject {
  Id person = 0;
  Id group = 0;
};

/// Finds subjects by a name, or by the number of a person or a group. A name gives every namesake. Throws if
/// there is none.
std::vector<Subject> find_subjects(Database& database, std::string_view who);
/// Finds exactly one subject, and throws if there are several.
Subject find_subject(Database& database, std::string_view who);

/// These three return the person that results, if any.
Subject name_group(Database& database, Subject subject, std::string_view name);
Subject rename_person(Database& database, Subject subject, std::string_view name);
Subject merge_subjects(Database& database, std::span<const Subject> subjects);

/// Returns the face's new group.
Id detach_face(Database& database, Id face);

/// The people whose names differ from this person's only in case or in how their accents are encoded.
std::vector<NamedPerson> other_spellings(Database& database, Id person);

/// Returns the number of faces erased.
std::int64_t forget_subject(Database& database, Subject subject);

}  // namespace mien::store
