#pragma once

// What a gallery keeps of the people it has forgotten: hashes, from which nothing can be read back.

#include <array>

#include "mien/face.h"
#include "store/gallery_file.h"

namespace mien::store {

/// `digest` is that of the photo's content.
void add_face_tombstone(Database& database, std::string_view digest, const Box& box);
/// Also true for a box that has moved a little, as another device or setting would find it.
bool has_face_tombstone(Database& database, std::string_view digest, const Box& box);

/// Erases a face, and leaves a tombstone if its picture is known.
void forget_face(Database& database, Id face);

std::string hash_of_name(std::string_view name);
/// The hashes of the name as it is, in NFC, in NFD and case-folded.
std::array<std::string, 4> hashes_of_spellings(std::string_view name);

void add_name_tombstone(Database& database, std::string_view name);
bool has_name_tombstone(Database& database, std::string_view name);

}  // namespace mien::store
