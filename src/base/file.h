#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

namespace mien {

/// The whole file; pipes work too. An error gives the cause alone, and the caller adds the name.
std::vector<std::uint8_t> read_file(const std::filesystem::path& path, std::size_t max_bytes);

/// Writes beside `path` and renames, so that the file is either whole or as it was. An error names it.
void write_file(const std::filesystem::path& path, std::span<const std::uint8_t> bytes);

}  // namespace mien
