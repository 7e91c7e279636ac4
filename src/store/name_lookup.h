#pragma once

// Who is meant by a name that comes with a face.

#include <span>

#include "store/spelling.h"

namespace mien::store {

/// By id.
std::vector<Id> people_named(sqlite::Database& database, std::string_view name,
                             Spellings spellings = Spellings::kClosest);
/// The person who bore it, in any spelling, before a rename or a merge; or 0.
Id person_formerly_named(sqlite::Database& database, std::string_view name);

std::vector<NamedPerson> read_names(sqlite::Database& database);
std::string name_of_person(sqlite::Database& database, Id person);
void set_name(sqlite::Database& database, Id person, std::string_view name);

/// Of the people who bear it, the one most like the face; or 0.
Id nearest_namesake(sqlite::Database& database, std::string_view name, std::span<const float> embedding);

/// The person who bore it before a rename or a merge, if the face is clearly theirs; or 0.
Id person_by_former_name(sqlite::Database& database, std::string_view name, std::span<const float> embedding);

/// Whether the tag of one of a person's faces still has this name.
bool is_tagged_as(sqlite::Database& database, Id person, std::string_view name);

/// Drops a person whom a correction has left with nothing.
void drop_if_unused(sqlite::Database& database, Id person);

}  // namespace mien::store
