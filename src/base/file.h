#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

namespace mien {

/// The whole file; pipes work too. An error gives the cause alone, and the caller adds the name.
std::vector<std::uint8_t> read_file(const std::filesystem::path& path, std::size_t max_bytes);

/// Writes beside `path` and renames, so that the file is either whole or as it was. An error names it.
void write_file(const std::filesystem::path& path, std::span<const std::uint8_t> bytes);

/// Absolute, with links resolved as far as it exists, and no slash at its end.
std::filesystem::path real_path(const std::filesystem::path& path);

/// The folder for mien in the user's cache. Empty if the environment names none.
std::filesystem::path cache_folder();

/// Whether `path` is `folder` or lies below it, by their words alone.
bool is_within(std::string_view path, std::string_view folder);

}  // namespace mien
