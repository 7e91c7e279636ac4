#pragma once

#include <filesystem>

#include "store/sqlite.h"

// What makes an SQLite file a gallery; docs/gallery-format.md describes it. Errors give the cause alone.
namespace mien::store {

/// Makes an empty file that only its owner can read, unless there is a file already.
void create_gallery_file(const std::filesystem::path& path);

/// Connects to an existing file. Another program's database is refused before SQLite can recover or alter it.
sqlite::Database open_gallery_file(const std::filesystem::path& path);

/// Within a transaction: true for a gallery of a known format, false for an empty file. Throws for anything
/// else.
bool has_tables(sqlite::Database& database, const std::filesystem::path& path);

/// Within a write transaction on an empty file: the tables of the first format.
void create_tables(sqlite::Database& database);

std::int64_t format_version(sqlite::Database& database);

/// Within a write transaction: brings a gallery of any known format to the current one.
void upgrade_tables(sqlite::Database& database);

/// Within a write transaction, before its work: any change to a group's faces will erase its stored mean.
void erase_means_as_faces_change(sqlite::Database& database);

/// Within a read transaction, and until its end: an older gallery seems to have the newer tables, all empty.
void create_missing_tables(sqlite::Database& database);

}  // namespace mien::store
