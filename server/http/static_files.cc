#include "http/static_files.h"

namespace mien::server {

std::span<const StaticFile> static_files() {
  static const StaticFile kFiles[] = {
#include "static_files.inc"
  };
  return kFiles;
}

}  // namespace mien::server
