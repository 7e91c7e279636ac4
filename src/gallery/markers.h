#pragma once

// What a gallery keeps of the people it has forgotten: hashes, from which nothing can be read back.

#include <array>

#include "gallery/file.h"
#include "mien/face.h"

namespace mien::gallery {

/// `digest` is that of the photo's content.
void mark_face(sqlite::Database& database, std::string_view digest, const Box& box);
/// Also for a box that has moved a little, as another device or setting would find it.
bool is_marked_face(sqlite::Database& database, std::string_view digest, const Box& box);

std::string hash_of_name(std::string_view name);
/// Those of the name as it is, in NFC, in NFD and case-folded.
std::array<std::string, 4> hashes_of_spellings(std::string_view name);

void mark_name(sqlite::Database& database, std::string_view name);
bool is_marked_name(sqlite::Database& database, std::string_view name);

}  // namespace mien::gallery
