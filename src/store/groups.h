#pragma once

// Groups as a gallery stores them.

#include <unordered_map>

#include "mien/face.h"
#include "store/gallery_file.h"

namespace mien::store {

/// Adds a group, with a number that no person or group has had.
Id add_group(Database& database, Id person, bool is_clean);

/// The group itself, or the one that it has since joined.
Id latest_group(Database& database, Id group);

void move_group(Database& database, Id from, Id into);

/// The numbers of hidden people and groups. The value is false for a group of things that are no face.
using Hidden = std::unordered_map<Id, bool>;
Hidden read_hidden(Database& database);
/// Whether its group or its person is.
bool is_hidden(const Face& face, const Hidden& hidden);

/// Whether the gallery has photos, and a face has no group or a group has not been compared with the others.
bool needs_grouping(Database& database);

}  // namespace mien::store
