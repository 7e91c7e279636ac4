#pragma once

#include "mien/picture.h"

namespace mien::engine {

/// As `find_pictures`, with the videos and all raw files among them, and no error if there is nothing.
std::vector<FoundFile> find_pictures_and_videos(const std::filesystem::path& folder);

}  // namespace mien::engine
