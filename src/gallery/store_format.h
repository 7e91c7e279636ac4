#pragma once

#include <filesystem>

#include "gallery/sqlite.h"

// What makes an SQLite file a gallery; docs/gallery-format.md describes it. Errors give the cause alone.
namespace mien::gallery {

/// Makes an empty file that only its owner can read, unless there is a file already.
void create_gallery_file(const std::filesystem::path& path);

/// Connects to an existing file. Another program's database is refused before SQLite can recover or alter it.
sqlite::Database open_gallery_file(const std::filesystem::path& path);

/// Within a transaction: true for a gallery of this format, false for an empty file. Throws for anything
/// else.
bool has_tables(sqlite::Database& database, const std::filesystem::path& path);

/// Within a write transaction on an empty file.
void create_tables(sqlite::Database& database);

}  // namespace mien::gallery
