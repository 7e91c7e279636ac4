#pragma once

#include "http/access.h"
#include "http/routes.h"
#include "review/editor.h"

namespace mien::server {

/// Adds the routes that static/mien/v1/review.json describes. The server must not be ready before `editor` is
/// open.
void add_editor_api(Routes& routes, Editor& editor, const Access& access);

}  // namespace mien::server
