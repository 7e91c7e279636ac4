#pragma once

#include <filesystem>
#include <vector>

#include "http/message.h"

namespace mien::server {

/// A ZIP archive of these files, uncompressed and in one folder, which is made as it is sent. Files with one
/// name are numbered. Those that are missing or have 4 GiB or more are listed in left-out.txt.
Stream zip_stream(std::vector<std::filesystem::path> files);

}  // namespace mien::server
