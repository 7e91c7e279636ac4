#pragma once

// People and their enrolled faces, as records that a program adds and erases. include/mien/gallery.h
// describes each call.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mien/face.h"
#include "store/gallery_file.h"

namespace mien::store {

std::vector<Match> read_roster(Database& database, const std::optional<std::string>& name);
Match add_to_roster(Database& database, std::string_view name);

std::vector<Face> list_enrolled(Database& database, const std::optional<std::string>& name);
std::optional<Face> read_enrolled(Database& database, Id face);

/// These two call `request_vacuum_after_a_pause` if they erase anything.
std::vector<Face> erase_enrolled(Database& database, std::span<const Id> faces);
void erase_people(Database& database, std::span<const Match> people);

}  // namespace mien::store
