#pragma once

#include <filesystem>

namespace mien::cli {

/// Absolute, without links, dots or a final slash, as far as the path exists.
std::filesystem::path real_path(const std::filesystem::path& path);

/// Whether `path` is `folder` or lies below it, going by their names alone.
bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder);

/// Makes a folder and its parents, or throws why not.
void make_folder(const std::filesystem::path& folder);

}  // namespace mien::cli
