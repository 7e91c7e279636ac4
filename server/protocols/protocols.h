#pragma once

// The protocols of other servers, whose clients can use this one unchanged. docs/clients.md describes them.

#include <string>

#include "http/routes.h"
#include "service/service.h"

namespace mien::server {

void add_compreface(Routes& routes, Service& service);
void add_deepstack(Routes& routes, Service& service);
/// These routes need no key, and reach no gallery. Other tasks than faces are passed on to `upstream`.
void add_immich(Routes& routes, Service& service, const std::string& upstream);

}  // namespace mien::server
