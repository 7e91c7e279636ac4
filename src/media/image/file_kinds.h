#pragma once

#include <filesystem>
#include <string_view>

// Which of the files in a folder are meant to be pictures. That includes formats which cannot be decoded, so
// that they are reported.

namespace mien::media {

/// Whether a file or folder of this name is hidden, or was left by an operating system or a file server.
bool is_clutter(std::string_view name);

bool has_picture_extension(const std::filesystem::path& path);
bool has_video_extension(const std::filesystem::path& path);

bool has_raw_extension(const std::filesystem::path& path);
/// Whether it is a camera raw file that has the camera's JPEG or HEIF of the same shot beside it.
bool has_developed_twin(const std::filesystem::path& path);

/// The JPEG or HEIF that has the same name but for its extension. Empty if there is none.
std::filesystem::path find_namesake_photo(const std::filesystem::path& path);

/// Decides by the extension, or if that is inconclusive, by a regular file's first bytes.
bool is_meant_as_picture(const std::filesystem::path& path);

}  // namespace mien::media
