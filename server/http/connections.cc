#include "http/connections.h"

#include <sys/socket.h>

#include "http/limits.h"

namespace mien::server {

void Connections::expect_request(int socket) {
  const std::lock_guard lock(mutex_);
  deadlines_[socket] = Clock::now() + kMaxTimeToSendARequest;
}

void Connections::note_whole_request(int socket) {
  const std::lock_guard lock(mutex_);
  deadlines_[socket] = Clock::time_point::max();
}

void Connections::remove(int socket) {
  const std::lock_guard lock(mutex_);
  deadlines_.erase(socket);
}

std::size_t Connections::count() {
  const std::lock_guard lock(mutex_);
  return deadlines_.size();
}

void Connections::end_overdue() {
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  for (const auto& [socket, deadline] : deadlines_) {
    if (deadline < now) shutdown(socket, SHUT_RDWR);
  }
}

}  // namespace mien::server
