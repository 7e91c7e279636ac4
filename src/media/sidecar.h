#pragma once

#include <filesystem>
#include <string_view>

namespace mien::media {

/// Where to write for `photo`, given what `find_sidecar` found. That is the same file, unless it is an
/// `a.xmp` which also serves another picture.
std::filesystem::path sidecar_to_write(const std::filesystem::path& photo,
                                       const std::filesystem::path& found);

/// The file is either whole or as it was, and keeps its permissions. An error names it.
void write_sidecar(const std::filesystem::path& path, std::string_view packet);

}  // namespace mien::media
