#include "http/page_routes.h"

#include <filesystem>

#include "http/static_files.h"

namespace mien::server {

void add_page_routes(Routes& routes, std::string_view front_page) {
  const std::map<std::string, std::string> types = {{".css", "text/css; charset=utf-8"},
                                                    {".html", "text/html; charset=utf-8"},
                                                    {".js", "text/javascript; charset=utf-8"},
                                                    {".svg", "image/svg+xml"}};
  for (const StaticFile& file : static_files()) {
    const auto type = types.find(std::filesystem::path(file.path).extension());
    if (type == types.end()) continue;
    routes.add({.method = "GET",
                .pattern = std::string(file.path == front_page ? "/" : file.path),
                .lane = Lane::kAtOnce,
                .handle =
                    [&file, name = type->second](Request& /*request*/) {
                      return Response{.type = name, .body = std::string(file.text)};
                    },
                .needs_key = false});
  }
}

}  // namespace mien::server
