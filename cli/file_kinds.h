#pragma once

#include <filesystem>
#include <string_view>

// Which of the files in a folder are meant to be pictures. That includes formats which cannot be decoded, so
// that they are reported.

namespace mien::cli {

/// Whether a file or folder of this name is hidden, or was left by an operating system or a file server.
bool is_clutter(std::string_view name);

bool has_picture_extension(const std::filesystem::path& path);

/// Judges a regular file by its extension, or by its first bytes when the extension says nothing.
bool is_picture(const std::filesystem::path& path);

}  // namespace mien::cli
