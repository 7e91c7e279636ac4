#pragma once

// The corrections that a user makes to a gallery. include/mien/collection.h describes each call.

#include <span>
#include <string_view>

#include "store/spelling.h"
#include "store/subjects.h"

namespace mien::store {

/// These three return the person that results, if any.
Subject name_group(Database& database, Subject subject, std::string_view name);
Subject rename_person(Database& database, Subject subject, std::string_view name);
Subject merge_subjects(Database& database, std::span<const Subject> subjects);

/// Returns the face's new group.
Id detach_face(Database& database, Id face);

/// `who` may also be a new name. Returns whom the faces now belong to.
Subject move_faces(Database& database, std::span<const Id> faces, std::string_view who);
/// Returns the groups that have lost the name.
std::vector<Id> unname_subject(Database& database, Subject subject);
void hide_subject(Database& database, Subject subject);
void unhide_subject(Database& database, Subject subject);
/// Marks a detection as no face.
void reject_face(Database& database, Id face);

/// The people whose names differ from this person's only in case or in how their accents are encoded.
std::vector<NamedPerson> other_spellings(Database& database, Id person);

/// Returns the number of faces erased.
std::int64_t forget_subject(Database& database, Subject subject);

/// Records that they are two people, who are then neither grouped nor suggested together.
void separate_subjects(Database& database, Subject subject, Subject other);

}  // namespace mien::store
