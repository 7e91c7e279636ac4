#pragma once

#include "http/routes.h"

namespace mien::server {

/// Serves the static files that make up the pages, without a key: `front_page` at /, and the others at their
/// paths.
void add_page_routes(Routes& routes, std::string_view front_page);

}  // namespace mien::server
