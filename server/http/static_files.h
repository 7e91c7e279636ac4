#pragma once

// The files of server/static, which are compiled into the program. They hold nothing of the user's.

#include <span>
#include <string_view>

namespace mien::server {

struct StaticFile {
  std::string_view path;  ///< Below that folder, with a slash in front.
  std::string_view text;
};

std::span<const StaticFile> static_files();

}  // namespace mien::server
