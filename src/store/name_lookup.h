#pragma once

// Finds the person for a name that comes with a face, as in a tag.

#include <span>

#include "store/spelling.h"

namespace mien::store {

/// Sorted by id.
std::vector<Id> people_named(Database& database, std::string_view name,
                             Spellings spellings = Spellings::kClosest);
/// The person who had this name, in any spelling, before a rename or a merge; or 0.
Id person_formerly_named(Database& database, std::string_view name);

std::vector<NamedPerson> read_names(Database& database);
std::string name_of_person(Database& database, Id person);
void set_name(Database& database, Id person, std::string_view name);

/// Among the people with this name, the one most like the face; or 0.
Id nearest_namesake(Database& database, std::string_view name, std::span<const float> embedding);

/// The person who had this name before a rename or a merge, if the face is clearly theirs; or 0.
Id person_by_former_name(Database& database, std::string_view name, std::span<const float> embedding);

/// Whether the tag of one of a person's faces still has this name.
bool is_tagged_as(Database& database, Id person, std::string_view name);

/// Removes a person if a correction has left nothing that belongs to them.
void drop_if_unused(Database& database, Id person);

}  // namespace mien::store
