#pragma once

#include <filesystem>

namespace mien::cli {

/// Absolute, without links, dots or a final slash, as far as the path exists.
std::filesystem::path real_path(const std::filesystem::path& path);

/// Whether `path` is `folder` or lies below it, comparing only the paths' text.
bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder);

/// Creates a folder and its parents. Throws on failure.
void make_folder(const std::filesystem::path& folder);

}  // namespace mien::cli
