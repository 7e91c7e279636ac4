#pragma once

#include <filesystem>

namespace mien::collection {

/// For a camera raw file or the clip of a Live Photo, the JPEG or HEIF of the same shot that lies beside it.
/// Empty for any other file.
std::filesystem::path photo_of_companion(const std::filesystem::path& file);

}  // namespace mien::collection
