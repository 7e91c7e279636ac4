#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

namespace mien {

/// The whole file; pipes work too. Errors omit the file's name; the caller adds it.
std::vector<std::uint8_t> read_file(const std::filesystem::path& path, std::size_t max_bytes);

/// Writes a temporary file beside `path` and renames it, so the file is either complete or unchanged. Errors
/// name the file.
void write_file(const std::filesystem::path& path, std::span<const std::uint8_t> bytes);

/// The absolute path, with links resolved in the part that exists, and no trailing slash.
std::filesystem::path real_path(const std::filesystem::path& path);

/// It tells a file from one that has replaced it. 0 if there is no such file.
std::uint64_t inode_of(const std::filesystem::path& path);

/// The folder for mien in the user's cache. Empty if the environment names none.
std::filesystem::path cache_folder();

/// Whether `path` is `folder` or lies below it, by comparing the strings only.
bool is_within(std::string_view path, std::string_view folder);

}  // namespace mien
