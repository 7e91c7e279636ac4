#pragma once

#include <stop_token>

namespace mien::server {

/// From this call on, SIGTERM or SIGINT requests a stop through the token, and a second one ends the program.
/// Call it once.
std::stop_token stop_on_signals();

}  // namespace mien::server
