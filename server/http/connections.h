#pragma once

#include <chrono>
#include <map>
#include <mutex>

namespace mien::server {

/// The open connections, by their sockets. It ends those that send a request too slowly: a client that sends
/// a byte now and then is never idle, and could hold its place for ever.
class Connections {
 public:
  /// The connection is new, or has had its response.
  void expect_request(int socket);
  void note_whole_request(int socket);
  /// Before the socket is closed.
  void remove(int socket);

  std::size_t count();
  void end_overdue();

 private:
  using Clock = std::chrono::steady_clock;

  std::mutex mutex_;
  std::map<int, Clock::time_point> deadlines_;
};

}  // namespace mien::server
