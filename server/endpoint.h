#pragma once

#include <stop_token>

#include "http/events.h"
#include "http/http_server.h"
#include "log.h"
#include "options.h"

namespace mien::server {

/// Where a command listens, and who may use it, as its options say.
class Endpoint {
 public:
  /// The key is $MIEN_API_KEY, or else that of the key file, or else a new one.
  explicit Endpoint(const cli::ServerOptions& options);

  const Listener& listener() const { return listener_; }
  const Access& access() const { return access_; }

  /// Prints the address to open. A key that is kept nowhere follows a #, which browsers do not send.
  void announce(cli::Format format, Log& log) const;

 private:
  std::string choose_key(const std::filesystem::path& file);

  Listener listener_;
  std::string key_to_show_;
  Access access_;
};

/// Sends out events and ends slow requests, until a stop is requested.
void run_until_stopped(HttpServer& server, Events& events, const std::stop_token& stop);

}  // namespace mien::server
