#pragma once

#include <memory>

#include "http/access.h"
#include "http/listener.h"
#include "http/routes.h"

namespace mien::server {

struct HttpOptions {
  int network_threads = 1;
  int picture_threads = 1;  ///< For Lane::kPictures.
  int file_threads = 1;
  /// Hears of each failure that is the server's own, from any thread.
  std::function<void(const std::string&)> on_fault;
};

/// Reads requests, refuses those that are not allowed or past a limit, and gives the others to their routes.
/// A few threads serve all the connections; a connection is set aside while its lane works.
class HttpServer {
 public:
  /// `routes` and `access` must outlive it, and not change once it has started.
  HttpServer(const Routes& routes, const Access& access, HttpOptions options);
  /// Takes no more requests, and answers those that it has taken.
  ~HttpServer();
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

  void start(const Listener& listener);
  /// Until this is called, only the routes of Lane::kAtOnce are served, and the others get 503.
  void set_ready();
  bool is_ready() const;

  void wake_streams();
  /// Call it about once a second.
  void end_slow_requests();
  /// In Prometheus's text format.
  std::string metrics();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace mien::server
