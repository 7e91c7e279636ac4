#pragma once

// Finds the files that a list names. `read_labelled_list` in mien/datasets.h states the rules.

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace mien::engine {

/// The one folder that all of a list's relative paths start from. Empty for the working folder.
std::filesystem::path choose_base_folder(const std::filesystem::path& list,
                                         std::span<const std::string_view> paths,
                                         const std::function<void(const std::string&)>& notice);

/// The file that `written` names, whether or not it exists.
std::filesystem::path resolve_listed_path(const std::filesystem::path& base, std::string_view written);

}  // namespace mien::engine
