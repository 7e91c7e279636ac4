#pragma once

#include <map>

#include "http/access.h"
#include "http/json.h"
#include "http/routes.h"

namespace mien::server {

/// What one operation of an OpenAPI document does.
struct Operation {
  Lane lane = Lane::kGallery;
  /// `arguments` holds the parameters, from the path, the query or a form, and the members of a JSON body,
  /// all checked against the document and with its defaults.
  std::function<Response(Request& request, const Json& arguments)> run;
};

/// By their operationId.
using Operations = std::map<std::string, Operation>;

/// Gives a browser that has sent the key its cookie.
Operation log_in_operation(const Access& access);

/// Adds a route for each operation of the document among the static files, so that the two cannot disagree.
/// The operation `openapi` gives the document itself.
void add_documented_routes(Routes& routes, std::string_view document_path, Operations operations);

}  // namespace mien::server
