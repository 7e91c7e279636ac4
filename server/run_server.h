#pragma once

#include <stop_token>

#include "http/events.h"
#include "http/http_server.h"
#include "log.h"
#include "options.h"

namespace mien::server {

/// Listens where the options say, by default on loopback.
Listener listen_as_told(const cli::ServerOptions& options);
Access access_for(const Listener& listener, const cli::ServerOptions& options);

/// Prints the address to open. It holds the key if we made that, after a #, which browsers do not send.
void announce(const Listener& listener, const Access& access, cli::Format format, Log& log);

/// Sends out events and calls `tick` twenty times a second, until a stop is requested.
void run_until_stopped(HttpServer& server, Events& events, const std::stop_token& stop,
                       const std::function<void()>& tick);

}  // namespace mien::server
