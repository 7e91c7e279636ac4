#pragma once

#include <filesystem>

#include "base/image.h"
#include "mien/picture.h"

namespace mien {

/// As PNG when `path` ends in .png, and as JPEG otherwise.
void write_picture(const std::filesystem::path& path, const Image& image);

/// Throws if an output is one of the pictures' files, or two are one.
void check_outputs(std::span<const Picture> pictures, std::span<const std::filesystem::path> outputs);

}  // namespace mien
