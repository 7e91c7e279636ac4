#pragma once

// Stored faces by their ids.

#include "mien/face.h"
#include "store/gallery_file.h"

namespace mien::store {

std::size_t count_faces(Database& database);

/// A face with only its box and landmarks.
Face read_geometry(Database& database, Id face);
/// The aligned crop, as a picture file.
std::vector<std::uint8_t> read_crop(Database& database, Id face);

/// The embeddings of all faces, in the order of their ids.
search::VectorIndex read_embeddings(Database& database);
/// Adds the embeddings of some faces to `index`.
void read_embeddings(Database& database, std::span<const Id> faces, search::VectorIndex& index);
/// Replaces the embeddings of all faces. Their length may change.
void replace_embeddings(Database& database, std::span<const Face> faces);

}  // namespace mien::store
