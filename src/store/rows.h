#pragma once

// Faces as rows of a gallery, for the parts that read and write them.

#include <span>
#include <vector>

#include "mien/face.h"
#include "store/gallery_file.h"
#include "store/sqlite.h"

namespace mien::store {

/// The number of values in each embedding.
int read_dimensions(Database& database);

/// Throws unless the face can be stored. The first one fixes the number of values in an embedding.
void check_storable(Database& database, const Face& face, std::string_view source);

/// Adds a row to `faces`, `crops` and `sightings`. `picture` and `source` are for an enrolled face.
Id insert_face(Database& database, const Face& face, std::span<const std::uint8_t> crop,
               std::string_view picture = {}, std::string_view source = {});
void update_face(Database& database, Id id, const Face& face, std::span<const std::uint8_t> crop);

/// Counts the times that a named face's embedding was rewritten, which nothing else about its row shows.
std::int64_t embedding_revision(Database& database);
void raise_embedding_revision(Database& database);

/// Reads every row, from the columns id and name.
std::vector<NamedPerson> named_rows(Statement row);

/// Reads a box from four columns.
Box box_at(const Statement& row, int column);
std::vector<Point> landmarks_at(const Statement& row, int column);
/// Returns false if it is damaged.
bool try_embedding_at(const Statement& row, int column, int dimensions, std::vector<float>& values);
/// Throws if it is damaged.
void embedding_at(const Statement& row, int column, Id face, int dimensions, std::vector<float>& values);

template <typename Element>
std::span<const std::uint8_t> blob_of(const std::vector<Element>& elements) {
  return {reinterpret_cast<const std::uint8_t*>(elements.data()), elements.size() * sizeof(Element)};
}

}  // namespace mien::store
