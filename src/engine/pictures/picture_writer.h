#pragma once

#include <filesystem>

#include "base/image.h"

namespace mien {

/// As PNG when `path` ends in .png, and as JPEG otherwise.
void write_picture(const std::filesystem::path& path, const Image& image);

}  // namespace mien
